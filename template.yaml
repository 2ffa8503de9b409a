AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: backroom, the slow work behind a web shop. `backroom up` deploys this same file on a laptop.

Parameters:
  Profile:
    Type: String
    Default: standard
    AllowedValues: [standard, small]
    Description: >-
      small costs under 10 USD a month when idle, instead of about 105, and is the only one for a Free-plan account.
      Its database pauses and has a public endpoint. It cannot be changed afterwards.
  Composition: {Type: String, Default: "true", AllowedValues: ["true", "false"]}
  Conversion: {Type: String, Default: "true", AllowedValues: ["true", "false"]}
  Captcha: {Type: String, Default: "true", AllowedValues: ["true", "false"]}
  Pricing: {Type: String, Default: "true", AllowedValues: ["true", "false"]}
  AlarmEmail:
    Type: String
    Default: ""
    Description: Who is told of alarms. Empty for nobody but the topic's own subscribers.
  LogDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 7, 14, 30, 60, 90, 180, 365, 731, 1827, 3653]
  RequestsPerSecond:
    Type: Number
    Default: 100
    MinValue: 1
    Description: The rate and the burst of each HTTP route, but for previews and /health. It bounds database connections.
  PreviewsPerSecond:
    Type: Number
    Default: 30
    MinValue: 1
    Description: The rate and the burst of POST /v1/previews, which anonymous visitors call.
  ReservedConcurrency:
    Type: Number
    Default: 0
    MinValue: 0
    Description: Instances kept for, and allowed to, each function of the HTTP API. A new account's quota needs 0, for none.
  DatabaseVersion:
    Type: String
    Default: "17.7"
    AllowedPattern: \d+\.\d+
    Description: Of the Aurora PostgreSQL that the standard profile makes.
  DatabaseSnapshot:
    Type: String
    Default: ""
    Description: The snapshot that a deleted stack left, to start from. Never change it afterwards.
  DatabaseSecretArn:
    Type: String
    Default: ""
    Description: >-
      A secret for your own PostgreSQL 14 or later, as JSON with host, port, username, password and dbname.
      Empty makes the profile's stores.
  CacheSecretArn:
    Type: String
    Default: ""
    Description: With your own database, a secret that holds the rediss:// URL of Redis 7 or Valkey in cluster mode.
  SubnetIds:
    Type: CommaDelimitedList
    Default: ""
    Description: With your own database, private subnets that reach both stores and have a NAT. Empty for no VPC.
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

Rules:
  OwnStoresComeTogether:
    RuleCondition: !Equals [!Ref DatabaseSecretArn, ""]
    Assertions:
      - Assert: !Equals [!Ref CacheSecretArn, ""]
        AssertDescription: CacheSecretArn needs DatabaseSecretArn. The network that the stack makes reaches no cache of yours.
  OwnStoresHaveACache:
    RuleCondition: !And [!Not [!Equals [!Ref DatabaseSecretArn, ""]], !Equals [!Ref CacheSecretArn, ""], !Equals [!Ref Profile, standard]]
    Assertions:
      - Assert: !And [!Equals [!Ref Conversion, "false"], !Equals [!Ref Captcha, "false"], !Equals [!Ref Pricing, "false"]]
        AssertDescription: In the standard profile, only composition runs without a cache. Give CacheSecretArn too.
  ASnapshotComesWithItsSecretAndFiles:
    RuleCondition: !Not [!Equals [!Ref DatabaseSnapshot, ""]]
    Assertions:
      - Assert: !And [!Not [!Equals [!Ref StackSecretArn, ""]], !Not [!Equals [!Ref FilesBucketName, ""]]]
        AssertDescription: With DatabaseSnapshot, give the old stack's StackSecretArn and FilesBucketName.

Conditions:
  HasComposition: !Equals [!Ref Composition, "true"]
  HasConversion: !Equals [!Ref Conversion, "true"]
  HasCaptcha: !Equals [!Ref Captcha, "true"]
  HasPricing: !Equals [!Ref Pricing, "true"]
  MakesStores: !And [!Equals [!Ref DatabaseSecretArn, ""], !Equals [!Ref Profile, standard]]
  MakesSmallDatabase: !And [!Equals [!Ref DatabaseSecretArn, ""], !Equals [!Ref Profile, small]]
  MakesCache: !And [!Condition MakesStores, !Or [!Condition HasConversion, !Condition HasCaptcha, !Condition HasPricing]]
  HasOwnCache: !Not [!Equals [!Ref CacheSecretArn, ""]]
  HasCache: !Or [!Condition MakesCache, !Condition HasOwnCache]
  HasDashboard: !Equals [!Ref Profile, standard]
  Reserves: !Not [!Equals [!Ref ReservedConcurrency, 0]]
  InOwnVpc: !Not [!Equals [!Join ["", !Ref SubnetIds], ""]]
  HasSourceBuckets: !Not [!Equals [!Join ["", !Ref SourceBuckets], ""]]
  MakesStackSecret: !Equals [!Ref StackSecretArn, ""]
  MakesAdminKey: !Equals [!Ref AdminKeySecretArn, ""]
  MakesBucket: !Equals [!Ref FilesBucketName, ""]

Globals:
  Function:
    Architectures: [arm64]
    MemorySize: 1024
    Timeout: 29
    Tracing: Active
    LoggingConfig: {LogGroup: !Ref Logs}
    VpcConfig:
      SubnetIds: !If [MakesStores, !Split [",", !GetAtt Stores.Outputs.Subnets], !If [InOwnVpc, !Ref SubnetIds, []]]
      SecurityGroupIds: !If [MakesStores, [!GetAtt Stores.Outputs.SecurityGroup], !If [InOwnVpc, !Ref SecurityGroupIds, []]]
    Environment:
      Variables:
        PROFILE: !Ref Profile
        WITH_COMPOSITION: !Ref Composition
        WITH_CONVERSION: !Ref Conversion
        WITH_CAPTCHA: !Ref Captcha
        WITH_PRICING: !Ref Pricing
        DATABASE_SECRET: !If
          - MakesSmallDatabase
          - !GetAtt SmallDatabase.Outputs.DatabaseSecret
          - !If [MakesStores, !GetAtt Stores.Outputs.DatabaseSecret, !Ref DatabaseSecretArn]
        CACHE_SECRET: !If [MakesCache, !GetAtt Stores.Outputs.CacheSecret, !Ref CacheSecretArn]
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
        POWERTOOLS_METRICS_NAMESPACE: !Sub backroom/${AWS::StackName}
        # Empty means AWS itself. `sam local invoke --env-vars` sets only the variables that are named here.
        AWS_ENDPOINT_URL: ""
        # Built from its name: a reference would make a cycle with the functions that the machine invokes.
        JOB_MACHINE: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-jobs

Resources:
  # ---------------------------------------------------------------- The backbone

  # A function that names one of its outputs waits for all of it, the NAT's route included.
  Stores:
    Type: AWS::CloudFormation::Stack
    Condition: MakesStores
    Properties:
      TemplateURL: infrastructure/stores.yaml
      Parameters:
        Stack: !Ref AWS::StackName
        WithCache: !If [MakesCache, "true", "false"]
        DatabaseVersion: !Ref DatabaseVersion
        DatabaseSnapshot: !Ref DatabaseSnapshot

  SmallDatabase:
    Type: AWS::CloudFormation::Stack
    Condition: MakesSmallDatabase
    Properties:
      TemplateURL: infrastructure/small-database.yaml
      Parameters:
        Stack: !Ref AWS::StackName
        DatabaseSnapshot: !Ref DatabaseSnapshot

  Monitoring:
    Type: AWS::CloudFormation::Stack
    DependsOn: Sweeper
    Properties:
      TemplateURL: infrastructure/monitoring.yaml
      Parameters:
        Stack: !Ref AWS::StackName
        Profile: !Ref Profile
        AlarmEmail: !Ref AlarmEmail
        HttpApi: !Ref HttpApi
        JobMachine: !Ref JobMachine
        Logs: !Ref Logs
        WebhookDeadLetters: !GetAtt WebhookDeadLetters.QueueName
        ProbeDeadLetters: !GetAtt ProbeDeadLetters.QueueName
        CaptchaDeadLetters: !GetAtt CaptchaDeadLetters.QueueName
        PricingDeadLetters: !GetAtt PricingDeadLetters.QueueName

  # One group for all functions, so that one query follows a correlation id through them.
  Logs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogDays}

  Backbone:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: layers/backbone
      CompatibleArchitectures: [arm64]
      CompatibleRuntimes: [python3.13]
      RetentionPolicy: Delete
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64}

  HttpApi:
    Type: AWS::Serverless::HttpApi
    Properties:
      DefaultRouteSettings: {ThrottlingRateLimit: !Ref RequestsPerSecond, ThrottlingBurstLimit: !Ref RequestsPerSecond}
      # These are not on their events, since SAM would keep them when their pipeline, and so their route, is left out.
      RouteSettings:
        ANY /gotenberg/{proxy+}:
          !If [HasConversion, {ThrottlingRateLimit: 10, ThrottlingBurstLimit: 10}, !Ref AWS::NoValue]
        ANY /tika/{proxy+}:
          !If [HasConversion, {ThrottlingRateLimit: 10, ThrottlingBurstLimit: 10}, !Ref AWS::NoValue]
        ANY /captcha/siteverify:
          !If [HasCaptcha, {ThrottlingRateLimit: !Ref RequestsPerSecond, ThrottlingBurstLimit: 20}, !Ref AWS::NoValue]
        ANY /recaptcha/api/siteverify:
          !If [HasCaptcha, {ThrottlingRateLimit: !Ref RequestsPerSecond, ThrottlingBurstLimit: 20}, !Ref AWS::NoValue]
        ANY /turnstile/v0/siteverify:
          !If [HasCaptcha, {ThrottlingRateLimit: !Ref RequestsPerSecond, ThrottlingBurstLimit: 20}, !Ref AWS::NoValue]

  FilesBucket:
    Type: AWS::S3::Bucket
    Condition: MakesBucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      # A shop's page uploads here. The signed URL is the permission.
      CorsConfiguration:
        CorsRules: [{AllowedMethods: [GET, PUT], AllowedOrigins: ["*"], AllowedHeaders: [Content-Type], MaxAge: 7200}]

  FilesOverTlsOnly:
    Type: AWS::S3::BucketPolicy
    Condition: MakesBucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref FilesBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt FilesBucket.Arn, !Sub "${FilesBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  StackSecret:
    Type: AWS::SecretsManager::Secret
    Condition: MakesStackSecret
    DeletionPolicy: RetainExceptOnCreate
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
      Tracing: {Enabled: true}
      DefinitionUri: statemachines/job.asl.json
      DefinitionSubstitutions:
        WorkerPrefix: !Sub ${AWS::StackName}-worker-
        Finisher: !GetAtt Finisher.Arn
      Policies:
        - LambdaInvokePolicy: {FunctionName: !Sub "${AWS::StackName}-worker-"}
        - LambdaInvokePolicy: {FunctionName: !Ref Finisher}

  # What functions may do. Each takes the ones that it needs, which tests/deployment/test_roles.py works out from the
  # code. A role holds ten at most, and SAM adds three.

  UseStores:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !If
              - MakesSmallDatabase
              - !GetAtt SmallDatabase.Outputs.DatabaseSecret
              - !If [MakesStores, !GetAtt Stores.Outputs.DatabaseSecret, !Ref DatabaseSecretArn]
          - !If
            - MakesSmallDatabase
            - {Effect: Allow, Action: "rds-db:connect", Resource: !GetAtt SmallDatabase.Outputs.DatabaseUser}
            - !Ref AWS::NoValue
          # In the small profile, each write to PostgreSQL is recorded in this one item.
          - Effect: Allow
            Action: dynamodb:UpdateItem
            Resource: !GetAtt Marks.Arn
            Condition: {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [activity]}}
          # Lambda needs these of the role to join the network. The function's own code does not.
          - Effect: Deny
            Action: ec2:*
            Resource: "*"
            Condition: {ArnLike: {lambda:SourceFunctionArn: "arn:*:lambda:*:*:function:*"}}

  UseCache:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasCache
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !If [HasOwnCache, !Ref CacheSecretArn, !GetAtt Stores.Outputs.CacheSecret]

  UseStackSecret:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !If [MakesStackSecret, !Ref StackSecret, !Ref StackSecretArn]

  UseMarks:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:DeleteItem]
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

  ReadFiles:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub
              - arn:${AWS::Partition}:s3:::${Bucket}/*
              - Bucket: !If [MakesBucket, !Ref FilesBucket, !Ref FilesBucketName]
          # Without it, S3 answers 403 for an object that is missing.
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !Sub
              - arn:${AWS::Partition}:s3:::${Bucket}
              - Bucket: !If [MakesBucket, !Ref FilesBucket, !Ref FilesBucketName]

  ReadSources:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasSourceBuckets
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Split
              - ","
              - !Sub ["arn:*:s3:::${Buckets}/*", {Buckets: !Join ["/*,arn:*:s3:::", !Ref SourceBuckets]}]

  DispatchJobs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: states:StartExecution
            Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-jobs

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
    Metadata: {BuildMethod: makefile}
    DependsOn: Migrations
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.operations.handlers.api.handler
      EphemeralStorage: {Size: 1536}
      Environment:
        Variables:
          WEBHOOK_DEAD_LETTERS: !Ref WebhookDeadLetters
          PROBE_DEAD_LETTERS: !Ref ProbeDeadLetters
          CAPTCHA_DEAD_LETTERS: !Ref CaptchaDeadLetters
          PRICING_DEAD_LETTERS: !Ref PricingDeadLetters
      ReservedConcurrentExecutions: !If [Reserves, !Ref ReservedConcurrency, !Ref AWS::NoValue]
      Policies:
        - !Ref UseStores
        - !If [HasCache, !Ref UseCache, !Ref AWS::NoValue]
        - !Ref UseStackSecret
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
        # Each route is throttled by itself, so a flood of previews costs the API and a monitor nothing.
        Previews:
          Type: HttpApi
          Properties:
            ApiId: !Ref HttpApi
            Method: POST
            Path: /v1/previews
            RouteSettings: {ThrottlingRateLimit: !Ref PreviewsPerSecond, ThrottlingBurstLimit: !Ref PreviewsPerSecond}
        Health:
          Type: HttpApi
          Properties:
            ApiId: !Ref HttpApi
            Method: ANY
            Path: /health
            RouteSettings: {ThrottlingRateLimit: 10, ThrottlingBurstLimit: 10}

  Finisher:
    Type: AWS::Serverless::Function
    DependsOn: Migrations
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.operations.handlers.finisher.handler
      Policies:
        - !Ref UseStores
        - !Ref UseStackSecret
        - !Ref UseFiles
        - !Ref DispatchJobs
        - !Ref RelayEvents

  Sweeper:
    Type: AWS::Serverless::Function
    DependsOn: Migrations
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.operations.handlers.sweeper.handler
      Timeout: 300
      Policies:
        - !Ref UseStores
        - !Ref UseStackSecret
        - !Ref UseMarks
        - !Ref UseFiles
        - !Ref DispatchJobs
        - !Ref RelayEvents
        - Statement:
            - Effect: Allow
              Action: states:DescribeExecution
              Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}-jobs:*
      Events:
        EachMinute: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  Migrator:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.operations.handlers.migrator.handler
      Timeout: 900
      Environment:
        Variables:
          ADMIN_KEY_SECRET: !If [MakesAdminKey, !Ref AdminKey, !Ref AdminKeySecretArn]
      Policies:
        - !Ref UseStores
        - !Ref UseStackSecret
        - AWSSecretsManagerGetSecretValuePolicy:
            SecretArn: !If [MakesAdminKey, !Ref AdminKey, !Ref AdminKeySecretArn]

  # The other functions wait for it, so new code never meets an old schema.
  Migrations:
    Type: AWS::CloudFormation::CustomResource
    Properties:
      ServiceToken: !GetAtt Migrator.Arn
      ServiceTimeout: 960
      # A change of any of these runs it again. The revisions are in the layer.
      Revisions: !Ref Backbone
      Database: !If
        - MakesSmallDatabase
        - !GetAtt SmallDatabase.Outputs.DatabaseSecret
        - !If [MakesStores, !GetAtt Stores.Outputs.DatabaseSecret, !Ref DatabaseSecretArn]
      AdminKey: !If [MakesAdminKey, !Ref AdminKey, !Ref AdminKeySecretArn]

  WebhookSender:
    Type: AWS::Serverless::Function
    DependsOn: Migrations
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.operations.handlers.webhook_sender.handler
      Timeout: 120
      Policies:
        - !Ref UseStores
        - !Ref UseStackSecret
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
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt WebhookDeadLetters.Arn, maxReceiveCount: 5}

  WebhookDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  # ---------------------------------------------------------------- Composition

  Renderer:
    Type: AWS::Serverless::Function
    Condition: HasComposition
    DependsOn: Migrations
    Properties:
      PackageType: Image
      ImageConfig: {Command: [backroom.composition.handlers.renderer.handler]}
      FunctionName: !Sub ${AWS::StackName}-worker-composition
      Timeout: 480
      MemorySize: 3008
      EphemeralStorage: {Size: 4096}
      Policies:
        - !Ref UseStores
        - !Ref UseStackSecret
        - !If [HasSourceBuckets, !Ref ReadSources, !Ref AWS::NoValue]
        - !Ref UseFiles
    Metadata: {DockerContext: ., Dockerfile: images/render.Dockerfile}

  # ---------------------------------------------------------------- Conversion

  Converter:
    Type: AWS::Serverless::Function
    Condition: HasConversion
    DependsOn: Migrations
    Properties:
      PackageType: Image
      ImageConfig: {Command: [backroom.conversion.handlers.converter.handler]}
      FunctionName: !Sub ${AWS::StackName}-worker-conversion
      Timeout: 480
      MemorySize: 3008
      # A merge may have 1 GB of sources, and each step from joining to zipping writes another copy.
      EphemeralStorage: {Size: 10240}
      Policies:
        - !Ref UseStores
        - !If [HasCache, !Ref UseCache, !Ref AWS::NoValue]
        - !Ref UseStackSecret
        - !If [HasSourceBuckets, !Ref ReadSources, !Ref AWS::NoValue]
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

  ConversionGate:
    Type: AWS::Serverless::Function
    Condition: HasConversion
    DependsOn: Migrations
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.conversion.handlers.conversion_gate.handler
      ReservedConcurrentExecutions: !If [Reserves, !Ref ReservedConcurrency, !Ref AWS::NoValue]
      Policies:
        - !Ref UseStores
        - !If [HasCache, !Ref UseCache, !Ref AWS::NoValue]
        - !Ref UseStackSecret
        - !Ref UseFiles
        - !Ref DispatchJobs
        - !Ref RelayEvents
      Events:
        Gotenberg: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/gotenberg/{proxy+}"}}
        Tika: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/tika/{proxy+}"}}

  ConversionTick:
    Type: AWS::Serverless::Function
    Condition: HasConversion
    DependsOn: Migrations
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.conversion.handlers.conversion_tick.handler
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
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt ProbeDeadLetters.Arn, maxReceiveCount: 5}

  ProbeDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  # ---------------------------------------------------------------- Captcha

  CaptchaGate:
    Type: AWS::Serverless::Function
    Condition: HasCaptcha
    DependsOn: Migrations
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.captcha.handlers.captcha_gate.handler
      ReservedConcurrentExecutions: !If [Reserves, !Ref ReservedConcurrency, !Ref AWS::NoValue]
      Policies:
        - !Ref UseStores
        - !If [HasCache, !Ref UseCache, !Ref AWS::NoValue]
        - !Ref UseStackSecret
        - !Ref UseMarks
        - SQSSendMessagePolicy: {QueueName: !GetAtt CaptchaQueue.QueueName}
        - Statement:
            - Effect: Allow
              Action: s3:GetObject
              Resource: !Sub
                - arn:${AWS::Partition}:s3:::${Bucket}/captcha/*
                - Bucket: !If [MakesBucket, !Ref FilesBucket, !Ref FilesBucketName]
        - LambdaInvokePolicy: {FunctionName: !Ref CaptchaProducer}
      Events:
        Captcha: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/captcha/{proxy+}"}}
        # Each route has its own rate limit, so page views can use up neither siteverify's nor the challenges'.
        Siteverify: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/captcha/siteverify"}}
        Script: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: GET, Path: "/captcha/api.js"}}
        Recaptcha: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/recaptcha/api/siteverify"}}
        Turnstile: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/turnstile/v0/siteverify"}}
        RecaptchaScript: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: GET, Path: "/recaptcha/api.js"}}
        TurnstileScript: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: GET, Path: "/turnstile/v0/api.js"}}
    Metadata: {BuildMethod: makefile}

  CaptchaProducer:
    Type: AWS::Serverless::Function
    Condition: HasCaptcha
    DependsOn: Migrations
    Properties:
      PackageType: Image
      ImageConfig: {Command: [backroom.captcha.handlers.captcha_producer.handler]}
      FunctionName: !Sub ${AWS::StackName}-worker-captcha
      MemorySize: 1769
      Policies:
        - !Ref UseStores
        - !If [HasCache, !Ref UseCache, !Ref AWS::NoValue]
        - !If [HasSourceBuckets, !Ref ReadSources, !Ref AWS::NoValue]
        - !Ref ReadFiles
        - Statement:
            - Effect: Allow
              Action: s3:PutObject
              Resource: !Sub
                - arn:${AWS::Partition}:s3:::${Bucket}/captcha/*
                - Bucket: !If [MakesBucket, !Ref FilesBucket, !Ref FilesBucketName]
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
    DependsOn: Migrations
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.captcha.handlers.captcha_tick.handler
      Timeout: 120
      Policies:
        - !Ref UseStores
        - !If [HasCache, !Ref UseCache, !Ref AWS::NoValue]
        - !Ref UseMarks
        - Statement:
            - Effect: Allow
              Action: s3:DeleteObject
              Resource: !Sub
                - arn:${AWS::Partition}:s3:::${Bucket}/captcha/*
                - Bucket: !If [MakesBucket, !Ref FilesBucket, !Ref FilesBucketName]
        - SQSSendMessagePolicy: {QueueName: !GetAtt CaptchaQueue.QueueName}
      Events:
        EachMinute: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  CaptchaQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 180
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt CaptchaDeadLetters.Arn, maxReceiveCount: 5}

  CaptchaDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  # ---------------------------------------------------------------- Pricing

  PriceReader:
    Type: AWS::Serverless::Function
    Condition: HasPricing
    DependsOn: Migrations
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.pricing.handlers.price_reader.handler
      ReservedConcurrentExecutions: !If [Reserves, !Ref ReservedConcurrency, !Ref AWS::NoValue]
      Policies:
        - !Ref UseStores
        - !If [HasCache, !Ref UseCache, !Ref AWS::NoValue]
        - !Ref UseStackSecret
        - !Ref UseMarks
      Events:
        Prices: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/v1/prices"}}
        Timelines: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/v1/prices/{proxy+}"}}

  PriceCalculator:
    Type: AWS::Serverless::Function
    Condition: HasPricing
    DependsOn: Migrations
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.pricing.handlers.price_calculator.handler
      Timeout: 300
      MemorySize: 1769
      Policies:
        - !Ref UseStores
        - !If [HasCache, !Ref UseCache, !Ref AWS::NoValue]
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
    DependsOn: Migrations
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.pricing.handlers.price_filer.handler
      FunctionName: !Sub ${AWS::StackName}-worker-pricing
      Timeout: 480
      MemorySize: 1769
      EphemeralStorage: {Size: 4096}
      Policies:
        - !Ref UseStores
        - !Ref UseStackSecret
        - !If [HasSourceBuckets, !Ref ReadSources, !Ref AWS::NoValue]
        - !Ref UseFiles
        - !Ref RelayEvents
        - SQSSendMessagePolicy: {QueueName: !GetAtt PricingQueue.QueueName}

  PricingTick:
    Type: AWS::Serverless::Function
    Condition: HasPricing
    DependsOn: Migrations
    Properties:
      Runtime: python3.13
      CodeUri: functions
      Layers: [!Ref Backbone]
      Handler: backroom.pricing.handlers.pricing_tick.handler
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
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt PricingDeadLetters.Arn, maxReceiveCount: 5}

  PricingDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

Outputs:
  Url:
    Value: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  AdminKeySecret:
    Description: The secret that holds the first admin key.
    Value: !If [MakesAdminKey, !Ref AdminKey, !Ref AdminKeySecretArn]
  StackSecret:
    Description: It outlives the stack, as does the bucket. A snapshot of the database needs both.
    Value: !If [MakesStackSecret, !Ref StackSecret, !Ref StackSecretArn]
  FilesBucket:
    Value: !If [MakesBucket, !Ref FilesBucket, !Ref FilesBucketName]
  AlarmTopic:
    Value: !GetAtt Monitoring.Outputs.Topic
  Dashboard:
    Condition: HasDashboard
    Value: !GetAtt Monitoring.Outputs.Dashboard
  EventBus:
    Value: !Ref Bus
