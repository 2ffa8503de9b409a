"""Pure rules and the types that they work on. Nothing here touches a store."""
