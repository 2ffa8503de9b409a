"""Drawing and speaking challenges. It needs fonts and image libraries, and touches no store."""
