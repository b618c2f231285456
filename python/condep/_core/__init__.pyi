from . import continuous as continuous
from . import encoding as encoding
from . import interaction as interaction
from . import nulls as nulls
from . import runtime as runtime
from . import scan as scan
from . import tables as tables
