"""What a visitor goes through: getting a challenge, answering it, and having the token verified."""
