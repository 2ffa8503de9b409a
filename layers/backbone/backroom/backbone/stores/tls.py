"""Whose word is taken for the database server's identity."""

import ssl
from pathlib import Path

# RDS's authorities are in no system's store. The build puts them here, in the layer and in each image.
RDS_BUNDLE = Path(__file__).with_name("rds-bundle.pem")


def ssl_context(authority: str | None) -> ssl.SSLContext:
    """It checks the chain and the host's name: against this PEM alone, or else against the system's and RDS's."""
    made = ssl.create_default_context(cadata=authority)
    if not authority and RDS_BUNDLE.exists():
        made.load_verify_locations(RDS_BUNDLE)
    # Python 3.13 also demands extensions that many a private authority leaves out.
    made.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return made
