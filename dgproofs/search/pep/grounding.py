"""Ground the hypotheses into quantifier-free comparisons and the atoms that they use."""

from collections import deque
from collections.abc import Iterable, Sequence

from dgproofs.kernel import terms as t
from dgproofs.kernel.polynomials import Poly, Ring, get_constant_value
from dgproofs.kernel.proofs.positivstellensatz import normalize_comparison
from dgproofs.kernel.proofs.rules import Cases, Clash, Fact, Instance, Multiple, Product, Proof
from dgproofs.kernel.syntax.printer import format_term
from dgproofs.kernel.terms import Term, make_number
from dgproofs.search.pep.derivations import Derivations, ProblemTooLarge, UnsupportedProblem
from dgproofs.search.pep.interval_bounds import ONE, ConstantBounds
from dgproofs.search.pep.quantifiers import iter_calls, list_argument_tuples

MAX_ATOMS = 20_000
_TRAVERSED_OPERATORS = (
    "+",
    "-",
    "*",
    "/",
    "**",
    "dot",
    "and",
    "or",
    "not",
    "diff",
    *t.NEGATED_RELATIONS,
    *t.PREDICATES,
)


class Grounding:
    """Unfolds the definitions, conditionals, sums and extrema that are reachable from the formulas.

    Unless `is_proving`, `any` is treated as a disjunction, for which the kernel has no single step.
    """

    def __init__(self, formulas: Sequence[Term], objective: Term, is_proving: bool) -> None:
        self.formulas, self.ring, self.derivations = formulas, Ring(), Derivations(formulas)
        self.constants = ConstantBounds(self.ring, self.derivations)
        self.comparisons: list[Term] = []
        self.predicates: list[Term] = []
        self.disjunctions: list[Term] = []
        self.attainment_formulas: dict[int, Term] = {}  # for a max or a min: that it equals one of its arguments
        self.atoms: dict[int, Term] = {}
        self._is_proving = is_proving
        self._schemas: dict[t.Symbol, list[Term]] = {}  # the formulas over all indices of a sequence
        self._visited: set[Term] = set()
        self._declared_entries: set[int] = set()
        self._operations: list[Term] = []  # roots and quotients
        self._quantified: list[Term] = []  # the formulas over all vectors
        self._worklist = deque([objective])
        for formula in formulas:
            self._assume_formula(formula)
        self._worklist.rotate(-1)
        self._drain_worklist()
        self._propagate_constants()
        if self._quantified:
            self._instantiate_vector_quantifiers()
            self._propagate_constants()

    def instantiate_fact(self, name: str, *terms: Term) -> Term:
        """Derive the conclusion of fact `name` at `terms`. Each premise must be known, or compare constants."""
        implication = t.list_conjuncts(self.derivations.add_step(Fact(name, terms)))[-1]
        proofs = tuple(map(self._refute_case, implication.args[:-1]))
        if None in proofs:
            raise UnsupportedProblem(f"a premise of the fact {name!r} has no fixed truth value")
        return self.derivations.add_step(Cases(implication, (*proofs, None)))

    def evaluate_integer(self, term: Term) -> int:
        value = get_constant_value(self.ring.normalize_term(term))
        if value is None:
            raise UnsupportedProblem(f"the index or range bound `{format_term(term, 60)}` has no fixed value")
        return int(value)

    def list_case_splits(self, objective: Poly) -> list[Term]:
        """Return the assumed disjunctions, and the attainment formula of each extremum that `objective` or a comparison
        pushes past its arguments.
        """
        disjunctions = [
            f for f in self.disjunctions if not any(self.constants.decide_comparison(case) for case in f.args)
        ]
        for atom, attainment_formula in self.attainment_formulas.items():
            term, sign = self.atoms[atom], 1 if self.atoms[atom].op.startswith("max") else -1
            uses = [
                (f.op, normalize_comparison(self.ring, f)) for f in self.comparisons if not _is_extremum_bound(f, term)
            ]
            if any(
                op in ("==", "!=") or sign * poly[atom,] > 0
                for op, poly in [(">", objective), *uses]
                if (atom,) in poly
            ):
                disjunctions.append(attainment_formula)
        return disjunctions

    def _assume_formula(self, formula: Term, extremum: int | None = None) -> None:
        for part in t.list_conjuncts(formula):
            if part.op == "or":
                self._simplify_disjunction(part, extremum)
            elif part.op == "all" and part.args[1] is t.INFINITY:
                self._schemas.setdefault(_find_schema_symbol(part), []).append(part)
            elif part.op == "all":
                for index in self._evaluate_range(part):
                    self._assume_formula(self._instantiate_quantifier(part, index))
            elif part.op == "forall" and part.data == t.VECTOR:
                self._quantified.append(part)
            elif part.op in t.QUANTIFIERS and part.data == t.OUTCOME:
                raise UnsupportedProblem("the claim has random symbols")
            elif part.op in t.QUANTIFIERS:
                raise UnsupportedProblem(f"an assumption has the quantifier `{part.op}` over a {part.data}")
            elif part.op == "any":
                if self._is_proving and extremum is None:
                    raise UnsupportedProblem("an assumption has `any`")
                self._simplify_disjunction(
                    t.make_term(
                        "or", [t.instantiate_body(part.args[2], make_number(i)) for i in self._evaluate_range(part)]
                    ),
                    extremum,
                )
            else:
                (self.comparisons if part.op in t.NEGATED_RELATIONS else self.predicates).append(part)
                self._worklist.append(part)

    def _drain_worklist(self) -> None:
        while self._worklist:
            self._visit_term(self._worklist.popleft())

    def _instantiate_vector_quantifiers(self) -> None:
        """Instantiate at the points in use; then once more, for the points and quantifiers that this added."""
        instantiated: set[tuple[Term, tuple[int, ...]]] = set()
        for _ in range(2):
            calls = list(iter_calls([*self.atoms.values(), *self.predicates]))
            variables = [x for x in self.atoms.values() if x.op == "var" and x.sort == t.VECTOR and not x.data.is_map]
            for formula in list(self._quantified):
                for points in list_argument_tuples(formula, calls, variables, self.ring):
                    if (key := (formula, tuple(map(self.ring.get_canonical_id, points)))) not in instantiated:
                        instantiated.add(key)
                        self._assume_instance(formula, points)
            self._drain_worklist()

    def _assume_instance(self, formula: Term, points: tuple[Term, ...]) -> None:
        """Assume `formula` at `points`, but for the parts that stay disjunctions, such as those outside a set."""
        for point in points:
            formula = self.derivations.add_step(Instance(formula, point))
        for part in t.list_conjuncts(formula):
            if part.op != "or":
                self._assume_formula(part)
            elif (proofs := tuple(map(self._refute_case, part.args))).count(None) == 1:
                self._assume_formula(self.derivations.add_step(Cases(part, proofs)))

    def _refute_case(self, case: Term) -> Proof | None:
        return (Clash(case),) if t.negate_formula(case) in self.derivations else self._refute_constant_case(case)

    def _evaluate_range(self, binder: Term) -> range:
        indices = range(self.evaluate_integer(binder.args[0]), self.evaluate_integer(binder.args[1]))
        if len(indices) > MAX_ATOMS:
            raise ProblemTooLarge(f"a range of {len(indices):,} terms exceeds the limit of {MAX_ATOMS:,}")
        return indices

    def _instantiate_quantifier(self, formula: Term, index: int) -> Term:
        cases = self.derivations.add_step(Instance(formula, make_number(index)))
        return self.derivations.add_step(Cases(cases, (*map(self._refute_constant_case, cases.args[:-1]), None)))

    def _refute_constant_case(self, case: Term) -> Proof | None:
        false_conjuncts = (part for part in t.list_conjuncts(case) if self.constants.decide_comparison(part) is False)
        if (part := next(false_conjuncts, None)) is not None:
            return (self.constants.refute_comparison(part),)
        if case.op == "or" and None not in (proofs := tuple(map(self._refute_constant_case, case.args))):
            return (Cases(case, proofs),)
        return None

    def _simplify_disjunction(self, disjunction: Term, extremum: int | None) -> None:
        """Remove the disjuncts of `disjunction` that are false comparisons of constants."""
        if any(self.constants.decide_comparison(case) for case in disjunction.args):
            return
        proofs = tuple(map(self._refute_constant_case, disjunction.args))
        if any(proofs):
            disjunction = self.derivations.add_step(Cases(disjunction, proofs))
            if proofs.count(None) == 1:
                self._assume_formula(disjunction, extremum)
                return
        if extremum is not None:
            self.attainment_formulas[extremum] = disjunction
        else:
            self.disjunctions.append(disjunction)
            self._worklist.append(disjunction)

    def _visit_term(self, term: Term) -> None:
        if term in self._visited:
            return
        self._visited.add(term)
        if term.op in ("/", "sqrt"):
            self._operations.append(term)
        if term.op in ("expectation", "history", "basis", "dimension"):
            raise UnsupportedProblem(f"the claim has the operator `{term.op}`")
        if term.op in _TRAVERSED_OPERATORS:
            self._worklist.extendleft(reversed(term.args[: 1 if term.op == "diff" else None]))
        elif term.sort in (t.FUNCTION, t.SET):
            self._instantiate_declarations(term)
        elif term.op not in ("num", "zero") and term.sort != t.FORMULA:
            ((atom,),) = self.ring.normalize_term(term)
            if atom not in self.atoms:
                self.atoms[atom] = term
                self._unfold_atom(atom, term)
        if len(self.atoms) > MAX_ATOMS:
            raise ProblemTooLarge(f"the claim has more than {MAX_ATOMS:,} unknowns")

    def _unfold_atom(self, atom: int, term: Term) -> None:
        if term.op == "var":
            self._instantiate_declarations(term)
            self._worklist.extendleft(reversed(term.args[term.data.arity :]))
        elif term.op in ("if", "sum", "prod", "max", "min", "maxof", "minof"):
            if term.op in ("sum", "prod"):  # literal limits keep the terms shallow
                term = t.make_node(
                    term.op, *[make_number(self.evaluate_integer(end)) for end in term.args[:2]], term.args[2]
                )
            extremum = None if term.op in ("if", "sum", "prod") else atom
            self._assume_formula(self.derivations.add_step(Fact("unfold", (term,))), extremum)
        else:
            self._worklist.extendleft(reversed(term.args))

    def _instantiate_declarations(self, entry: Term) -> None:
        """Instantiate the declarations and the definition of a sequence at `entry`."""
        if entry.op != "var" or entry.data.is_random:
            raise UnsupportedProblem(f"`{format_term(entry, 60)}` is random, or not a declared symbol")
        indices = list(map(self.evaluate_integer, entry.args[: entry.data.arity]))
        if min(indices, default=0) < 0:
            raise UnsupportedProblem(f"`{format_term(entry, 60)}` has a negative index")
        if self.ring.get_canonical_id(entry) not in self._declared_entries:
            self._declared_entries.add(self.ring.get_canonical_id(entry))
            for formula in self._schemas.get(entry.data, ()):
                for index in reversed(indices):
                    formula = self._instantiate_quantifier(formula, index)
                for argument in entry.args[entry.data.arity :] if formula.op == "forall" else ():  # of a definition
                    formula = self.derivations.add_step(Instance(formula, argument))
                self._assume_formula(formula)

    def _propagate_constants(self) -> None:
        pending: list[tuple[Term, Term | None]] = [(term, None) for term in self._operations]
        for formula in self.comparisons:
            if (
                formula.op == "=="
                and formula.args[0].sort != t.VECTOR
                and formula.args[0].op in ("var", "if", "sum", "prod")
            ):
                pending.append((formula.args[0], formula))
        while True:
            unresolved = [entry for entry in pending if not self.constants.register_constant(*entry)]
            decided = [
                (equation.args[0], equation)
                for equation in map(self._decide_extremum, list(self.attainment_formulas))
                if equation is not None
            ]
            if len(unresolved) == len(pending) and not decided:
                return
            pending = unresolved[::-1] + decided

    def _decide_extremum(self, atom: int) -> Term | None:
        """Derive which argument the extremum `atom` equals, if its arguments are constants with disjoint enclosures."""
        term, attainment_formula = self.atoms[atom], self.attainment_formulas[atom]
        if term.op in t.BINDERS or attainment_formula.op != "or":
            return None
        strict_operator, weak_operator, sign = (">", ">=", -1) if term.op == "max" else ("<", "<=", 1)
        for best in term.args:
            if all(
                other is best or self.constants.decide_comparison(t.make_node(strict_operator, best, other))
                for other in term.args
            ):
                bound = Product((t.make_node(weak_operator, term, best),), ONE)
                proofs = [
                    None
                    if case.args[1] is best
                    else (self.constants.complete_refutation([bound, Multiple(case, make_number(sign))]),)
                    for case in attainment_formula.args
                ]
                del self.attainment_formulas[atom]
                self.comparisons.append(self.derivations.add_step(Cases(attainment_formula, tuple(proofs))))
                return self.comparisons[-1]
        return None


def _is_extremum_bound(comparison: Term, extremum: Term) -> bool:
    """Return whether `comparison` is one of the bounds that unfolding `extremum` gives."""
    has_extremum_on_left = (
        comparison.op == (">=" if extremum.op.startswith("max") else "<=") and comparison.args[0] is extremum
    )
    return has_extremum_on_left and (
        extremum.op in t.BINDERS or any(comparison.args[1] is arg for arg in extremum.args)
    )


def _find_schema_symbol(schema: Term) -> t.Symbol:
    """Return the sequence that `schema`, a declaration or a definition, constrains."""
    while schema.op in ("all", "forall"):
        schema = schema.args[-1]
    sequences: Iterable[Term] = (part for part in t.list_subterms(schema) if part.op == "var" and part.loose)
    subject = next(iter(sequences), None)
    if subject is None:
        raise UnsupportedProblem("an assumption over all naturals constrains no sequence")
    symbol: t.Symbol = subject.data
    return symbol
