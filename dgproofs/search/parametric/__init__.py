"""Proofs of an inequality from a linear combination of facts whose multipliers are rational functions of parameters.

A small SDP at sample values of the parameters selects the facts and the zero pattern of the residual. The multipliers
are then solved for exactly, which leaves only the signs of a few scalar polynomials to prove.
"""
