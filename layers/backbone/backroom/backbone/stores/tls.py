"""TLS certificate verification for PostgreSQL."""

import ssl
from pathlib import Path

# No system trusts RDS's certificate authorities, so the build downloads them into the layer and each image.
RDS_BUNDLE = Path(__file__).parents[1] / "rds-bundle.pem"


def ssl_context(authority: str | None) -> ssl.SSLContext:
    """A context that verifies the certificate chain and the host name.

    It trusts only `authority` (PEM) if that is given, and otherwise the system's authorities and those of RDS.
    """
    context = ssl.create_default_context(cadata=authority)
    if not authority and RDS_BUNDLE.exists():
        context.load_verify_locations(RDS_BUNDLE)
    # Turn off Python 3.13's strict mode, which requires extensions that many private authorities leave out.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
