AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: backroom, the slow work behind a web shop. `backroom up` deploys this same file on a laptop.

Parameters:
  Composition: {Type: String, Default: "true", AllowedValues: ["true", "false"]}
  Conversion: {Type: String, Default: "true", AllowedValues: ["true", "false"]}
  Captcha: {Type: String, Default: "true", AllowedValues: ["true", "false"]}
  Pricing: {Type: String, Default: "true", AllowedValues: ["true", "false"]}
  DatabaseSecretArn:
    Type: String
    Description: A secret for PostgreSQL 14 or later. JSON with host, port, username, password, dbname and ca (a PEM).
  CacheSecretArn:
    Type: String
    Description: A secret that holds the rediss:// URL of Redis 7 or Valkey in cluster mode.
  SubnetIds:
    Type: CommaDelimitedList
    Default: ""
    Description: Private subnets that reach both stores and have a NAT. Empty for no VPC.
  SecurityGroupIds: {Type: CommaDelimitedList, Default: ""}
  StackSecretArn:
    Type: String
    Default: ""
    Description: The secret that encrypts what is stored. Give the old one to keep an old database; empty makes one.
  AdminKeySecretArn:
    Type: String
    Default: ""
    Description: A secret that holds the first admin key. Empty makes one.
  FilesBucketName:
    Type: String
    Default: ""
    Description: An existing private bucket. Empty makes one.
  SourceBuckets:
    Type: CommaDelimitedList
    Default: ""
    Description: Your own buckets, from which any key may name a source as s3://bucket/key.
  PublicUrl:
    Type: String
    Default: ""
    Description: The API's URL in lasting links. Empty for the HTTP API's own.
  FilesEndpoint:
    Type: String
    Default: ""
    Description: The S3 endpoint in signed URLs. Empty for S3's own.

Conditions:
  HasComposition: !Equals [!Ref Composition, "true"]
  HasConversion: !Equals [!Ref Conversion, "true"]
  HasCaptcha: !Equals [!Ref Captcha, "true"]
  HasPricing: !Equals [!Ref Pricing, "true"]
  InVpc: !Not [!Equals [!Join ["", !Ref SubnetIds], ""]]
  HasSourceBuckets: !Not [!Equals [!Join ["", !Ref SourceBuckets], ""]]
  MakesStackSecret: !Equals [!Ref StackSecretArn, ""]
  MakesAdminKey: !Equals [!Ref AdminKeySecretArn, ""]
  MakesBucket: !Equals [!Ref FilesBucketName, ""]

Globals:
  Function:
    Architectures: [arm64]
    MemorySize: 1024
    Timeout: 29
    VpcConfig:
      SubnetIds: !If [InVpc, !Ref SubnetIds, []]
      SecurityGroupIds: !If [InVpc, !Ref SecurityGroupIds, []]
    Environment:
      Variables:
        WITH_COMPOSITION: !Ref Composition
        WITH_CONVERSION: !Ref Conversion
        WITH_CAPTCHA: !Ref Captcha
        WITH_PRICING: !Ref Pricing
        DATABASE_SECRET: !Ref DatabaseSecretArn
        CACHE_SECRET: !Ref CacheSecretArn
        STACK_SECRET: !If [MakesStackSecret, !Ref StackSecret, !Ref StackSecretArn]
        FILES_BUCKET: !If [MakesBucket, !Ref FilesBucket, !Ref FilesBucketName]
        FILES_ENDPOINT: !Ref FilesEndpoint
        SOURCE_BUCKETS: !Join [",", !Ref SourceBuckets]
        PUBLIC_URL: !Ref PublicUrl
        MARKS_TABLE: !Ref Marks
        EVENT_BUS: !Ref Bus
        WEBHOOK_QUEUE: !Ref WebhookQueue
        PROBE_QUEUE: !Ref ProbeQueue
        CAPTCHA_QUEUE: !Ref CaptchaQueue
        PRICING_QUEUE: !Ref PricingQueue
        WORKER_PREFIX: !Sub ${AWS::StackName}-worker-
        # Built from its name: a reference would make a cycle with the functions that the machine invokes.
        JOB_MACHINE: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-jobs

Resources:
  # ---------------------------------------------------------------- The backbone

  Backbone:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: layers/backbone
      CompatibleArchitectures: [arm64]
      CompatibleRuntimes: [python3.13]
      RetentionPolicy: Delete
    Metadata: {BuildMethod: python3.13, BuildArchitecture: arm64}

  HttpApi:
    Type: AWS::Serverless::HttpApi

  FilesBucket:
    Type: AWS::S3::Bucket
    Condition: MakesBucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      # A shop's page uploads here. The signed URL is the permission.
      CorsConfiguration:
        CorsRules: [{AllowedMethods: [GET, PUT], AllowedOrigins: ["*"], AllowedHeaders: [Content-Type], MaxAge: 7200}]

  StackSecret:
    Type: AWS::SecretsManager::Secret
    Condition: MakesStackSecret
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      GenerateSecretString: {PasswordLength: 64, ExcludePunctuation: true}

  AdminKey:
    Type: AWS::SecretsManager::Secret
    Condition: MakesAdminKey
    Properties:
      GenerateSecretString: {PasswordLength: 64, ExcludePunctuation: true}

  Marks:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: name, AttributeType: S}]
      KeySchema: [{AttributeName: name, KeyType: HASH}]
      TimeToLiveSpecification: {AttributeName: expires_at, Enabled: true}

  Bus:
    Type: AWS::Events::EventBus
    Properties:
      Name: !Ref AWS::StackName

  JobMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-jobs
      DefinitionUri: statemachines/job.asl.json
      DefinitionSubstitutions:
        WorkerPrefix: !Sub ${AWS::StackName}-worker-
        Finisher: !GetAtt Finisher.Arn
      Policies:
        - LambdaInvokePolicy: {FunctionName: !Sub "${AWS::StackName}-worker-"}
        - LambdaInvokePolicy: {FunctionName: !Ref Finisher}

  # What functions may do. Each takes the ones that it needs.

  UseStores:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource:
              - !Ref DatabaseSecretArn
              - !Ref CacheSecretArn
              - !If [MakesStackSecret, !Ref StackSecret, !Ref StackSecretArn]

  UseMarks:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem]
            Resource: !GetAtt Marks.Arn

  UseFiles:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
            Resource: !Sub
              - arn:${AWS::Partition}:s3:::${Bucket}/*
              - Bucket: !If [MakesBucket, !Ref FilesBucket, !Ref FilesBucketName]
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !Sub
              - arn:${AWS::Partition}:s3:::${Bucket}
              - Bucket: !If [MakesBucket, !Ref FilesBucket, !Ref FilesBucketName]
          - !If
            - HasSourceBuckets
            - Effect: Allow
              Action: s3:GetObject
              Resource: !Split
                - ","
                - !Sub ["arn:*:s3:::${Buckets}/*", {Buckets: !Join ["/*,arn:*:s3:::", !Ref SourceBuckets]}]
            - !Ref AWS::NoValue

  UseCaptchaPictures:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
            Resource: !Sub
              - arn:${AWS::Partition}:s3:::${Bucket}/captcha/*
              - Bucket: !If [MakesBucket, !Ref FilesBucket, !Ref FilesBucketName]

  DispatchJobs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: states:StartExecution
            Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-jobs
          - Effect: Allow
            Action: states:DescribeExecution
            Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}-jobs:*

  RelayEvents:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: events:PutEvents
            Resource: !GetAtt Bus.Arn
          - Effect: Allow
            Action: sqs:SendMessage*
            Resource: !GetAtt WebhookQueue.Arn

  # ---------------------------------------------------------------- Operations

  Api:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.operations.api.handler
      EphemeralStorage: {Size: 1536}
      Environment:
        Variables:
          WEBHOOK_DEAD_LETTERS: !Ref WebhookDeadLetters
          PROBE_DEAD_LETTERS: !Ref ProbeDeadLetters
          CAPTCHA_DEAD_LETTERS: !Ref CaptchaDeadLetters
          PRICING_DEAD_LETTERS: !Ref PricingDeadLetters
      Policies:
        - !Ref UseStores
        - !Ref UseMarks
        - !Ref UseFiles
        - !Ref DispatchJobs
        - !Ref RelayEvents
        - LambdaInvokePolicy: {FunctionName: !Sub "${AWS::StackName}-worker-"}
        - SQSSendMessagePolicy: {QueueName: !GetAtt CaptchaQueue.QueueName}
        - SQSSendMessagePolicy: {QueueName: !GetAtt PricingQueue.QueueName}
        - SQSSendMessagePolicy: {QueueName: !GetAtt ProbeQueue.QueueName}
        - Statement:
            - Effect: Allow
              Action: [sqs:GetQueueAttributes, sqs:ReceiveMessage, sqs:DeleteMessage]
              Resource:
                - !GetAtt WebhookDeadLetters.Arn
                - !GetAtt ProbeDeadLetters.Arn
                - !GetAtt CaptchaDeadLetters.Arn
                - !GetAtt PricingDeadLetters.Arn
      Events:
        Everything: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi}}

  Finisher:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.operations.finisher.handler
      Policies:
        - !Ref UseStores
        - !Ref DispatchJobs
        - !Ref RelayEvents

  Sweeper:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.operations.sweeper.handler
      Timeout: 300
      Policies:
        - !Ref UseStores
        - !Ref UseMarks
        - !Ref UseFiles
        - !Ref DispatchJobs
        - !Ref RelayEvents
      Events:
        EachMinute: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  Migrator:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.operations.migrator.handler
      Timeout: 900
      Environment:
        Variables:
          ADMIN_KEY_SECRET: !If [MakesAdminKey, !Ref AdminKey, !Ref AdminKeySecretArn]
      Policies:
        - !Ref UseStores
        - AWSSecretsManagerGetSecretValuePolicy:
            SecretArn: !If [MakesAdminKey, !Ref AdminKey, !Ref AdminKeySecretArn]

  WebhookSender:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.operations.deliveries.handler
      Timeout: 120
      Policies:
        - !Ref UseStores
        - SQSSendMessagePolicy: {QueueName: !GetAtt WebhookQueue.QueueName}
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt WebhookQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 10}

  WebhookQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 720
      RedrivePolicy: {deadLetterTargetArn: !GetAtt WebhookDeadLetters.Arn, maxReceiveCount: 5}

  WebhookDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600}

  # ---------------------------------------------------------------- Composition

  Renderer:
    Type: AWS::Serverless::Function
    Condition: HasComposition
    Properties:
      PackageType: Image
      ImageConfig: {Command: [backroom.composition.worker.handler]}
      FunctionName: !Sub ${AWS::StackName}-worker-composition
      Timeout: 480
      MemorySize: 3008
      EphemeralStorage: {Size: 4096}
      Policies:
        - !Ref UseStores
        - !Ref UseFiles
    Metadata: {DockerContext: ., Dockerfile: images/render.Dockerfile}

  # ---------------------------------------------------------------- Conversion

  Converter:
    Type: AWS::Serverless::Function
    Condition: HasConversion
    Properties:
      PackageType: Image
      ImageConfig: {Command: [backroom.conversion.worker.handler]}
      FunctionName: !Sub ${AWS::StackName}-worker-conversion
      Timeout: 480
      MemorySize: 3008
      EphemeralStorage: {Size: 4096}
      Policies:
        - !Ref UseStores
        - !Ref UseMarks
        - !Ref UseFiles
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt ProbeQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}
    Metadata: {DockerContext: ., Dockerfile: images/convert.Dockerfile}

  ConversionTick:
    Type: AWS::Serverless::Function
    Condition: HasConversion
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.conversion.tick.handler
      Policies:
        - !Ref UseStores
        - !Ref UseMarks
        - SQSSendMessagePolicy: {QueueName: !GetAtt ProbeQueue.QueueName}
      Events:
        EachMinute: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  ProbeQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 2880
      RedrivePolicy: {deadLetterTargetArn: !GetAtt ProbeDeadLetters.Arn, maxReceiveCount: 5}

  ProbeDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600}

  # ---------------------------------------------------------------- Captcha

  CaptchaGate:
    Type: AWS::Serverless::Function
    Condition: HasCaptcha
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.captcha.gate.handler
      Policies:
        - !Ref UseStores
        - !Ref UseMarks
        - SQSSendMessagePolicy: {QueueName: !GetAtt CaptchaQueue.QueueName}
        - !Ref UseCaptchaPictures
        - LambdaInvokePolicy: {FunctionName: !Ref CaptchaProducer}
      Events:
        Captcha: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/captcha/{proxy+}"}}
        Recaptcha: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/recaptcha/api/siteverify"}}
        Turnstile: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/turnstile/v0/siteverify"}}

  CaptchaProducer:
    Type: AWS::Serverless::Function
    Condition: HasCaptcha
    Properties:
      PackageType: Image
      ImageConfig: {Command: [backroom.captcha.producer.handler]}
      FunctionName: !Sub ${AWS::StackName}-worker-captcha
      MemorySize: 1769
      Policies:
        - !Ref UseStores
        - !Ref UseFiles
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt CaptchaQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}
    Metadata: {DockerContext: ., Dockerfile: images/captcha.Dockerfile}

  CaptchaTick:
    Type: AWS::Serverless::Function
    Condition: HasCaptcha
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.captcha.tick.handler
      Timeout: 120
      Policies:
        - !Ref UseStores
        - !Ref UseMarks
        - !Ref UseCaptchaPictures
        - SQSSendMessagePolicy: {QueueName: !GetAtt CaptchaQueue.QueueName}
      Events:
        EachMinute: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  CaptchaQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 180
      RedrivePolicy: {deadLetterTargetArn: !GetAtt CaptchaDeadLetters.Arn, maxReceiveCount: 5}

  CaptchaDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600}

  # ---------------------------------------------------------------- Pricing

  PriceReader:
    Type: AWS::Serverless::Function
    Condition: HasPricing
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.pricing.reader.handler
      Policies:
        - !Ref UseStores
      Events:
        Prices: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/v1/prices"}}
        Timelines: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/v1/prices/{proxy+}"}}

  PriceCalculator:
    Type: AWS::Serverless::Function
    Condition: HasPricing
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.pricing.calculator.handler
      Timeout: 300
      MemorySize: 1769
      Policies:
        - !Ref UseStores
        - !Ref UseMarks
        - !Ref RelayEvents
        - SQSSendMessagePolicy: {QueueName: !GetAtt PricingQueue.QueueName}
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt PricingQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 18}

  PriceFiler:
    Type: AWS::Serverless::Function
    Condition: HasPricing
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.pricing.feeds.worker.handler
      FunctionName: !Sub ${AWS::StackName}-worker-pricing
      Timeout: 480
      MemorySize: 1769
      EphemeralStorage: {Size: 4096}
      Policies:
        - !Ref UseStores
        - !Ref UseFiles
        - SQSSendMessagePolicy: {QueueName: !GetAtt PricingQueue.QueueName}

  PricingTick:
    Type: AWS::Serverless::Function
    Condition: HasPricing
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.pricing.tick.handler
      Policies:
        - !Ref UseStores
        - !Ref UseMarks
        - SQSSendMessagePolicy: {QueueName: !GetAtt PricingQueue.QueueName}
      Events:
        EachMinute: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  PricingQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 1800
      RedrivePolicy: {deadLetterTargetArn: !GetAtt PricingDeadLetters.Arn, maxReceiveCount: 5}

  PricingDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600}

Outputs:
  Url:
    Value: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  AdminKeySecret:
    Description: The first admin key. It works once Migrator has been invoked.
    Value: !If [MakesAdminKey, !Ref AdminKey, !Ref AdminKeySecretArn]
  Migrator:
    Value: !Ref Migrator
  EventBus:
    Value: !Ref Bus
