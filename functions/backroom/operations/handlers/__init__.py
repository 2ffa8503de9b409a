"""One module for each Lambda function, named as in template.yaml."""
