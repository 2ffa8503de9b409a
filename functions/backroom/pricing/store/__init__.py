"""All of pricing's SQL, and its Redis cache."""
