"""Proof by reflection: reify an arithmetic step as input for the library's verified polynomial checker."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from dgproofs.exporters.elaboration.coercions import is_cast, is_inverse, make_inverse
from dgproofs.exporters.elaboration.declarations import DeclarationTable
from dgproofs.exporters.elaboration.sorts import get_operation, get_type
from dgproofs.exporters.elaboration.translation import TermTranslator
from dgproofs.exporters.ir import SPACE, Binding, Expression, Variable, apply, make_let
from dgproofs.exporters.library import Constant, Constructor, Lemma
from dgproofs.kernel import terms as t
from dgproofs.kernel.terms import Term

_MAX_INLINE_PREMISES = 4  # with more, the environments are let-bound, since the target copies them at each premise
_ENVIRONMENTS = {t.INT: Variable("integers"), t.REAL: Variable("reals"), t.VECTOR: Variable("vectors")}
_ATOM_CONSTRUCTORS = {t.INT: Constructor.Z_ATOM, t.REAL: Constructor.ATOM, t.VECTOR: Constructor.V_ATOM}
_CONSTRUCTORS = {
    t.INT: {"+": Constructor.Z_ADD, "*": Constructor.Z_MUL, "-": Constructor.Z_OPP, "**": Constructor.Z_POW},
    t.REAL: {
        "+": Constructor.ADD,
        "*": Constructor.MUL,
        "-": Constructor.OPP,
        "**": Constructor.POW,
        "dot": Constructor.DOT,
    },
    t.VECTOR: {"+": Constructor.V_ADD, "-": Constructor.V_OPP, "zero": Constructor.V_ZERO},
}

Rewrite = tuple[Term, Expression]  # a replacement term, and the proof that the original term equals it


class ReflectedStep:
    """Collects the atoms and premises of one step while its terms are reified.

    `rewrite_atom` may give a replacement for each atom. `basis` is an orthonormal family of vector atoms.
    """

    def __init__(
        self,
        translator: TermTranslator,
        declarations: DeclarationTable,
        rewrite_atom: Callable[[Term], Rewrite | None],
        basis: Sequence[Term] = (),
    ) -> None:
        self.atoms: set[Term] = set()
        self._translator, self._declarations, self._rewrite_atom = translator, declarations, rewrite_atom
        self._basis_numbers = {vector: 2 * i for i, vector in enumerate(basis, 1)}  # other vectors get odd numbers
        self._atom_numbers: dict[str, dict[Expression, int]] = {sort: {} for sort in _ENVIRONMENTS}
        self._cache: dict[Term, Expression] = {}
        self._premises: list[tuple[tuple[Expression, ...], Expression]] = []

    def add_premise(self, constructor: Constructor, atom: Term, term: Term, proof: Expression) -> None:
        """Add the premise `constructor`, which relates the scalar `atom` to `term`, with its `proof`."""
        self._premises.append(((constructor, self.reify_variable(atom), self.reify_term(term)), proof))

    def build_proof(self, conclusion: Expression, proofs: Sequence[Expression] = ()) -> Expression:
        """Prove the reified `conclusion`, given `proofs` of the formulas that it cites."""
        environments = [self._build_environment(sort) for sort in _ENVIRONMENTS]
        premises = self._premises
        if dimension := len(self._basis_numbers):
            environments[-1] = apply(Constant.WITH_BASIS, SPACE, apply(Constant.BASIS, dimension), environments[-1])
            premises = [((Constructor.FRAME, dimension), apply(Lemma.ORTHONORMAL, dimension)), *premises]
        for premise, _ in reversed(premises):
            conclusion = apply(*premise, conclusion)
        step = self._declarations.declare_step(conclusion)
        proofs = [*[proof for _, proof in premises], *proofs]
        bindings = []
        if len(proofs) > _MAX_INLINE_PREMISES:
            bindings = list(map(Binding, _ENVIRONMENTS.values(), environments))
            environments = list(_ENVIRONMENTS.values())
        return make_let(bindings, apply(Lemma.CHECK_SOUND, SPACE, *environments, step.variable, step.proof, *proofs))

    def reify_term(self, term: Term) -> Expression:
        """Reify a real or a vector. An integer is cast to a real."""
        if term.op == "num":
            return apply(Constructor.NUM, term.data.p, term.data.q)
        data = self._reify_uncast(term)
        return apply(Constructor.CAST, data) if term.sort == t.INT else data

    def reify_variable(self, atom: Term) -> Expression:
        """Reify the scalar `atom` as a variable of the checker's polynomials."""
        return apply(Constructor.INTEGER if atom.sort == t.INT else Constructor.REAL, self._register_atom(atom))

    def build_node(self, constructor: Constructor, *children: Expression) -> Expression:
        """Apply `constructor` to `children`, sharing the result if it is large."""
        return self._declarations.share_data(apply(constructor, *children))

    def build_tree(self, constructor: Constructor, leaves: Sequence[Expression]) -> Expression:
        """Combine `leaves`, in order, into a balanced tree of the binary `constructor`."""
        if len(leaves) == 1:
            return leaves[0]
        middle = len(leaves) // 2
        left = self.build_tree(constructor, leaves[:middle])
        return self.build_node(constructor, left, self.build_tree(constructor, leaves[middle:]))

    def _reify_uncast(self, term: Term) -> Expression:
        if term not in self._cache:
            self._cache[term] = self._declarations.share_data(self._reify_operator(term))
        return self._cache[term]

    def _reify_operator(self, term: Term) -> Expression:
        """Reify a ring or vector-space operation. Any other term is an atom, which the translator must know."""
        op, args, constructors = term.op, term.args, _CONSTRUCTORS[term.sort]
        reify_operand = self._reify_uncast if term.sort == t.INT else self.reify_term

        def fold_operands(constructor: Constructor, operands: Sequence[Term]) -> Expression:
            return reduce(
                lambda left, right: self.build_node(constructor, left, right), [*map(reify_operand, operands)]
            )

        match op:
            case "num":
                return apply(Constructor.Z_NUM, term.data.p)
            case "diff":
                return reify_operand(args[0])
            case "*" if term.sort == t.VECTOR:
                *scalars, vector = sorted(args, key=lambda arg: arg.sort == t.VECTOR)
                if not scalars:
                    return reify_operand(vector)
                return apply(Constructor.SCALE, fold_operands(Constructor.MUL, scalars), reify_operand(vector))
            case "+" | "*":
                return fold_operands(constructors[op], args)
            case "-" | "dot" | "zero":
                return apply(constructors[op], *[reify_operand(arg) for arg in args])
            case "**" if args[1].op == "num" and args[1].data >= 0:
                return apply(constructors[op], reify_operand(args[0]), args[1].data.p)
            case "/" if is_cast(term):
                return reify_operand(args[0])
            case "/" if not is_inverse(term):
                numerator, reciprocal = reify_operand(args[0]), reify_operand(make_inverse(args[1]))
                if term.sort == t.VECTOR:
                    return apply(Constructor.SCALE, reciprocal, numerator)
                return apply(Constructor.MUL, numerator, reciprocal)
            case "/" if args[1].op == "num":
                return apply(Constructor.RECIP, args[1].data.p, args[1].data.q)
        return apply(_ATOM_CONSTRUCTORS[term.sort], self._register_atom(term))

    def _register_atom(self, atom: Term) -> int:
        """Return the number of `atom` in its environment. For a new atom, add its replacement as a premise."""
        if atom in self._basis_numbers:
            return self._basis_numbers[atom]
        numbers, expression = self._atom_numbers[atom.sort], self._translator.translate_term(atom)
        self.atoms.add(atom)
        if expression not in numbers:
            number = numbers[expression] = 2 * len(numbers) + 1 if atom.sort == t.VECTOR else len(numbers) + 1
            if (rewrite := self._rewrite_atom(atom)) is not None:
                replacement, proof = rewrite
                if atom.sort == t.VECTOR:
                    self._premises.append(((Constructor.V_ALIAS, number, self.reify_term(replacement)), proof))
                else:
                    self.add_premise(Constructor.ALIAS, atom, replacement, proof)
        return numbers[expression]

    def _build_environment(self, sort: str) -> Expression:
        """Build the map from numbers to the atoms of `sort`, as a lookup in a binary trie."""
        atom_type, zero = get_type(sort), get_operation(sort, "zero")
        leaf = apply(Constant.LEAF, atom_type)

        def build_trie(entries: Iterable[tuple[Expression, int]]) -> Expression:
            root = zero
            children: tuple[list[tuple[Expression, int]], ...] = ([], [])  # by the lowest bit of the number
            for atom, number in entries:
                if number == 1:
                    root = atom
                else:
                    children[number % 2].append((atom, number // 2))
            return apply(Constant.NODE, atom_type, root, *[build_trie(child) if child else leaf for child in children])

        numbers = self._atom_numbers[sort]
        return apply(Constant.GET, atom_type, zero, build_trie(numbers.items()) if numbers else leaf)
