"""TLS certificate verification for PostgreSQL."""

import ssl
from pathlib import Path

# No system trusts RDS's certificate authorities, so the build downloads them into the layer and each image.
RDS_BUNDLE = Path(__file__).parents[1] / "rds-bundle.pem"


def ssl_context(authority: str | None) -> ssl.SSLContext:
    """Verifies the chain and the host name. It trusts only `authority` (PEM), or without one the system and RDS."""
    context = ssl.create_default_context(cadata=authority)
    if not authority and RDS_BUNDLE.exists():
        context.load_verify_locations(RDS_BUNDLE)
    # Python 3.13 also requires extensions that many private authorities leave out.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
