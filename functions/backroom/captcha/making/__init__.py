"""Making challenges. Only the producer imports this, and nothing here touches a store."""
