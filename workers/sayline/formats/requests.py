"""The network that a request stands for."""

from sayline.formats.nbest import align
from sayline.formats.text import columns_of
from sayline_schemas.messages import NetworkRequest
from sayline_schemas.networks import Column


def network_of(request: NetworkRequest) -> tuple[Column, ...]:
    """Its columns as they came, or those of its text or n-best list. A flush has none."""
    if request.text is not None:
        return columns_of(request.text)
    if request.nbest is not None:
        return align(request.nbest)
    return request.columns or ()
