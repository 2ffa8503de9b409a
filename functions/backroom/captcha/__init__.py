"""Captcha: challenges are generated ahead of time, served once and verified."""
