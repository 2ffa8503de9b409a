"""The names that the launcher and the engine process agree on."""

STACK = "backroom"
REGION = "us-east-1"
API_ID = "local"
FILES_BUCKET = "backroom-files"
CODE_BUCKET = "backroom-code"
