"""The names that the launcher and the engine process agree on."""

STACK = "backroom"
REGION = "us-east-1"
API_ID = "local"
FILES_BUCKET = "backroom-files"
CODE_BUCKET = "backroom-code"
# ministack calls every peer 127.0.0.1, so the front port passes the real one to the runtime client in this.
PEER_HEADER = "x-backroom-peer"
