"""Running a Lambda function's instances as local processes."""
