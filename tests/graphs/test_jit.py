import json
import math
import subprocess
import sys

import networkx as nx

import dgproofs
from dgproofs.graphs.jit import compile_functions

SCRIPT = """
import json, sys, networkx as nx, dgproofs, dgproofs.graphs.jit as jit
jit._MAX_INTERPRETER_SECONDS = float(sys.argv[1])
document = dgproofs.reduce(nx.gnp_random_graph(70, 0.5, seed=1)).instances[0].document
print(json.dumps(["numba" in sys.modules, document]))
"""


def test_interpreted_and_restarted_searches_match_compiled_search():
    compile_functions()
    expected = dgproofs.reduce(nx.gnp_random_graph(70, 0.5, seed=1)).instances[0].document
    for limit, is_numba_loaded in ((math.inf, False), (1e-9, True)):
        output = subprocess.check_output([sys.executable, "-c", SCRIPT, str(limit)])
        assert json.loads(output) == [is_numba_loaded, expected]
