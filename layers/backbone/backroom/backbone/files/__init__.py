"""Files: uploads, results, sources at URLs, and deleting them."""
