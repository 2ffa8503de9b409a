"""All of the captcha pipeline's SQL."""
