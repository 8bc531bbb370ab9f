"""Translate syntax trees to terms: resolve names, expand abbreviations, fold literals and unroll literal ranges."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from dgproofs.kernel import terms as t
from dgproofs.kernel.errors import BadInput
from dgproofs.kernel.resource_limits import charge_steps, limit_work
from dgproofs.kernel.syntax.builders import (
    BUILTIN_OPERATORS,
    DIFF_USAGE,
    apply_builtin,
    apply_filter,
    apply_operator,
    build_comparison,
    build_conditional,
    build_derivative,
    build_power,
    build_quotient,
    coerce_to_vector,
    fold_literals,
    negate_value,
)
from dgproofs.kernel.syntax.builders import COMPARISON_FUNCTIONS as COMPARISON_FUNCTIONS
from dgproofs.kernel.syntax.differentiation import is_dependent_on
from dgproofs.kernel.syntax.operator_chains import split_chain
from dgproofs.kernel.syntax.source import LocatedError, Source, split_application
from dgproofs.kernel.terms import Symbol, Term, make_node, make_number

MAX_UNROLLED = 1000
MAX_NESTING = 500
# A claim cannot declare these names. It may declare any other built-in name, which is then hidden.
BUILTINS = ("abs", "all", "any", "diff", "dot", "exp", "grad", "log", "max", "min", "norm", "proj", "range",
            "sqnorm", "sqrt", "sum")  # fmt: skip
BUILTIN_FUNCTIONS = frozenset({*BUILTINS, *BUILTIN_OPERATORS, "E", "ln", "measurable", "prod", "sign", "subdiff"})
QUANTIFIER_DOMAINS = {"Integers": t.INT, "Reals": t.REAL, "Vectors": t.VECTOR}

_CONSTANTS = {"e": make_node("exp", t.ONE), "dimension": t.DIMENSION}
_UNROLLED_OPERATORS = {"sum": "+", "prod": "*", "all": "and", "any": "or", "max": "max", "min": "min"}
_MINIMIZER_ADVICE = (
    "declare the point under vectors and assume its property, such as `0 in subdiff(f, x)` or"
    " `all(f(x) <= f(y) for y in K)`; or use prox(h, step, x) or proj(K, x)"
)
_UNSUPPORTED_NAMES = {
    **dict.fromkeys(("pi", "π"), "the language has no such constant"),
    **dict.fromkeys(("argmin", "argmax"), _MINIMIZER_ADVICE),
}


@dataclass(frozen=True)
class _SymbolReference:
    """A sequence or a map that is passed to a `let`, with the indices and the outcome of the calling scope."""

    symbol: Symbol
    indices: tuple[Term, ...]
    outcome: Term | None  # None: the outcome at each use


@dataclass(frozen=True, eq=False)
class _Closure:
    """A `lambda` or a `let`. Its body is read at each call, with the caller's current outcome."""

    parameters: tuple[str, ...]
    tree: ast.expr
    scope: "Scope"


_Value = Term | _SymbolReference | _Closure


@dataclass(frozen=True)
class Scope:
    source: Source
    local: Mapping[str, _Value]
    level: int = 0  # the number of enclosing binders and derivatives; each has a placeholder symbol
    expanding: tuple[str, ...] = ()
    loop_variables: frozenset[str] = frozenset()  # the other names in `local` are parameters
    outcome: Term = t.CURRENT_OUTCOME


@dataclass
class Parser:
    symbols: dict[str, Symbol]
    lets: dict[str, tuple[tuple[str, ...], Source]] = field(default_factory=dict)
    values: dict[str, Term] = field(default_factory=dict)  # naturals that `set` fixes
    defined: frozenset[str] = frozenset()
    nonconvex_functions: frozenset[str] = frozenset()
    class_predicates: frozenset[str] = frozenset()  # the predicates that may be called by name, as axioms do
    requires_random_means: bool = False  # whether to reject an E whose body does not depend on the outcome
    allows_unbounded_ranges: bool = False  # `for t in count(a)`, which no witness can evaluate
    derivatives: dict[Term, None] = field(default_factory=dict)  # each `diff`, before its parameter is substituted
    expansions: dict[tuple[str, tuple[Term, ...]], Term] = field(default_factory=dict)
    loop_names: dict[Term, str] = field(default_factory=dict)  # for display only
    changed_derivatives: list[str] = field(default_factory=list)  # locations that release 0.1.0 read differently
    _expansion_cache: dict[tuple[object, ...], Term] = field(default_factory=dict)
    _placeholders: dict[tuple[int, Term], Symbol] = field(default_factory=dict)  # by level and argument
    _argument_symbols: dict[Symbol, frozenset[Symbol]] = field(default_factory=dict)  # by placeholder
    _nesting: int = 0

    @limit_work()
    def parse_source(
        self, source: Source, sort: str | None = None, local: Mapping[str, Term | Symbol] | None = None
    ) -> Term:
        """Return the closed term that `source` denotes, and check that it has `sort` if that is given.

        Random symbols are read at `CURRENT_OUTCOME`, which the caller must bind or replace.
        """
        values = {k: v if isinstance(v, Term) else _SymbolReference(v, (), None) for k, v in (local or {}).items()}
        loop_variables = frozenset(k for k, value in values.items() if isinstance(value, Term) and value.sort == t.INT)
        term = self.parse_tree(source.tree, Scope(source, values, loop_variables=loop_variables))
        term = coerce_to_vector(term) if sort == t.VECTOR else term
        if sort is not None and not t.is_subsort(term.sort, sort):
            raise source.build_error(source.tree, f"expected a {sort}, but this is of sort {term.sort}")
        return term

    def parse_body(
        self,
        source: Source,
        indices: tuple[str, ...],
        sort: str | None,
        local: Mapping[str, Term | Symbol] | None = None,
        signature: tuple[str, ...] | None = None,
    ) -> Term:
        """Parse `source` as a binder body whose bound variable i is `indices[i]`, of the sort `signature[i]`.

        The sorts are integers by default. A last sort OUTCOME has no name: its variable is the current outcome.
        """
        signature = (t.INT,) * len(indices) if signature is None else signature
        outcomes = [t.CURRENT_OUTCOME.data] if signature[-1:] == (t.OUTCOME,) else []
        if len(indices) != (name_count := len(signature) - len(outcomes)):
            raise LocatedError(f"{source.location}: got {len(indices)} indices and arguments; expected {name_count}")
        symbols = {name: Symbol(f"#{name}", sort) for name, sort in zip(indices, signature, strict=False)}
        term = self.parse_source(source, sort, {**(local or {}), **{k: t.make_variable(s) for k, s in symbols.items()}})
        return t.bind_symbols(term, *symbols.values(), *outcomes)

    def clear_expansions(self) -> None:
        """Discard the cached expansions of abbreviations, after the sort of a symbol has changed."""
        self.expansions.clear()
        self._expansion_cache.clear()

    def parse_tree(self, tree: ast.expr, scope: Scope) -> Term:
        self._nesting += 1
        try:
            charge_steps(6)
            if self._nesting > MAX_NESTING:
                raise BadInput(
                    f"the expression is nested too deeply: the limit is {MAX_NESTING}, abbreviations included"
                )
            return self._parse_node(tree, scope)
        except LocatedError:
            raise
        except BadInput as error:
            raise scope.source.build_error(tree, error) from None
        finally:
            self._nesting -= 1

    def _parse_node(self, tree: ast.expr, scope: Scope) -> Term:
        match tree:
            case ast.Constant():
                return make_number(scope.source.parse_number(tree))
            case ast.Name() | ast.Subscript(value=ast.Name()):
                return self._parse_application(tree, scope)
            case ast.UnaryOp():
                operand = self.parse_tree(tree.operand, scope)
                if isinstance(tree.op, ast.Not):
                    return t.negate_formula(make_node("and", operand).args[0])
                return negate_value(operand if isinstance(tree.op, ast.USub) else negate_value(operand))
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                first, operations = split_chain(tree, ast.Add | ast.Sub)
                addends = [self.parse_tree(first, scope)]
                for sign, operand_tree in operations:
                    operand = self.parse_tree(operand_tree, scope)
                    addends.append(apply_operator("-", operand) if isinstance(sign, ast.Sub) else operand)
                return fold_literals("+", *addends)
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                return self._parse_product(tree, scope)
            case ast.BinOp(ast.Name(id="e"), ast.Pow()) if not self._is_declared("e", scope):
                return apply_operator("exp", self.parse_tree(tree.right, scope))
            case ast.BinOp(op=ast.Pow()):
                return build_power(self.parse_tree(tree.left, scope), self.parse_tree(tree.right, scope))
            case ast.BoolOp():
                op = "and" if isinstance(tree.op, ast.And) else "or"
                return make_node(op, *[self.parse_tree(value, scope) for value in tree.values])
            case ast.Compare(ops=[ast.In() | ast.NotIn() as relation], comparators=[container]):
                membership = self._parse_membership(self.parse_tree(tree.left, scope), container, scope)
                return membership if isinstance(relation, ast.In) else t.negate_formula(membership)
            case ast.Compare():
                sides = [self.parse_tree(side, scope) for side in (tree.left, *tree.comparators)]
                return t.make_conjunction(*map(build_comparison, tree.ops, sides, sides[1:]))
            case ast.IfExp():
                return build_conditional(
                    *[self.parse_tree(child, scope) for child in (tree.test, tree.body, tree.orelse)]
                )
            case ast.Call(func=ast.Name(id=name)) if name in BUILTIN_FUNCTIONS and not self._is_declared(name, scope):
                return self._parse_builtin_call(name, tree.args, scope)
            case ast.Call(func=ast.Name(id=name)) if name in self.class_predicates:
                return make_node(name, *[self.parse_tree(arg, scope) for arg in tree.args])
            case ast.Call(func=ast.Name() | ast.Subscript(value=ast.Name())):
                return self._parse_application(tree, scope)
            case ast.Call():
                return self._call_function(self.parse_tree(tree.func, scope), tree.args, scope)
            case ast.Lambda():
                raise BadInput("a lambda can only be an argument of a `let`")
        raise BadInput("this is not part of the claim language")

    def _is_declared(self, name: str, scope: Scope) -> bool:
        return name in scope.local or name in self.symbols or name in self.lets

    def _parse_builtin_call(self, name: str, trees: list[ast.expr], scope: Scope) -> Term:
        match name, trees:
            case _, [ast.GeneratorExp() | ast.ListComp() as inner] if name in _UNROLLED_OPERATORS:
                return self._parse_comprehension(name, inner.elt, inner.generators, scope)
            case "diff", [body, ast.Name(id=variable)]:
                if variable in scope.loop_variables:
                    raise BadInput(DIFF_USAGE)
                if variable in scope.local:
                    return self._differentiate_by_parameter(body, variable, scope)
                return self._differentiate_by_declared_real(body, self.parse_tree(trees[1], scope), scope)
            case ("E", [_] | [_, _]) | ("measurable", [_, _]):
                return self._parse_outcome_binder(name, trees, scope)
            case "E" | "measurable", _:
                raise BadInput(f"{name} got {len(trees)} arguments; expected E(X), E(X, t) or measurable(X, t)")
        args = [self.parse_tree(tree, scope) for tree in trees]
        if name == "prox":
            self._require_convex_function(args, 3, "prox(h, step, x)")
        return apply_builtin(name, args)

    def _require_convex_function(self, args: list[Term], count: int, usage: str) -> None:
        if len(args) != count or args[0].sort != t.FUNCTION or args[0].data.name in self.nonconvex_functions:
            raise BadInput(f"expected {usage}, whose first argument is a convex function declared under functions")

    def _parse_membership(self, element: Term, container: ast.expr, scope: Scope) -> Term:
        match container:
            case ast.Call(func=ast.Name(id="subdiff")) if not self._is_declared("subdiff", scope):
                args = [self.parse_tree(arg, scope) for arg in container.args]
                self._require_convex_function(args, 2, "subdiff(f, x)")
                return apply_operator("subgradient", element, *args)
        return apply_operator("in", element, self.parse_tree(container, scope))

    def _parse_outcome_binder(self, name: str, trees: list[ast.expr], scope: Scope) -> Term:
        """Parse E(X, t) or measurable(X, t). X is read at a new outcome, and t at the current one."""
        outcome = Symbol(f"#{scope.level}", t.OUTCOME)
        value = self.parse_tree(trees[0], replace(scope, level=scope.level + 1, outcome=t.make_variable(outcome)))
        time = self.parse_tree(trees[1], scope) if trees[1:] else t.ZERO
        if time.sort != t.INT:
            raise BadInput(f"the time of {name} has sort {time.sort}; expected an integer term")
        if value.sort not in t.VALUE_SORTS:
            raise BadInput(f"{name} takes a real or a vector, not a {value.sort}; a probability is E(1 if p else 0)")
        if outcome not in value.symbols and self.requires_random_means:
            _reject_constant_body(name, value)
        body = t.bind_symbols(value, outcome)
        if name == "measurable":
            return t.build_measurability(time, body)
        return make_node("expectation", time, t.ORIGIN if time is t.ZERO else scope.outcome, body)

    def _parse_product(self, tree: ast.expr, scope: Scope) -> Term:
        """Parse a chain of * and /, in time that is linear in its length."""
        first, operations = split_chain(tree, ast.Mult | ast.Div)
        factors = [self.parse_tree(first, scope)]

        def build_product() -> Term:
            return factors[0] if len(factors) == 1 else apply_operator("*", *factors)

        for operation, operand_tree in operations:
            operand = self.parse_tree(operand_tree, scope)
            if isinstance(operation, ast.Div):
                factors = [build_quotient(build_product(), operand)]
            elif len(factors) > 1:
                factors.append(operand)
            else:  # leading literals are folded, and a leading product is flattened
                product = fold_literals("*", *(factors[0].args if factors[0].op == "*" else factors), operand)
                factors = list(product.args) if product.op == "*" else [product]
        return build_product()

    def _differentiate_by_parameter(self, body_tree: ast.expr, name: str, scope: Scope) -> Term:
        """Differentiate with a placeholder for the parameter `name`, and only then substitute its argument."""
        argument = scope.local[name]
        if not isinstance(argument, Term) or argument.sort not in t.SCALARS:
            sort = argument.sort if isinstance(argument, Term) else "map"
            raise BadInput(f"diff: the argument for {name} has sort {sort}; expected a real")
        placeholder = Symbol(f"#{len(self._placeholders)}:{name}", t.REAL)
        placeholder = self._placeholders.setdefault((scope.level, argument), placeholder)
        self._argument_symbols[placeholder] = self._resolve_symbols(argument.symbols)
        variable = t.make_variable(placeholder)
        body = self.parse_tree(body_tree, replace(scope, local={**scope.local, name: variable}, level=scope.level + 1))
        if self._argument_symbols[placeholder] & self._resolve_symbols(body.symbols - {placeholder}):
            if placeholder not in body.symbols:
                raise BadInput(
                    f"diff: the term does not contain the parameter {name}, so its partial derivative would be 0;"
                    f' write let."d(f, {name})" = "diff(f({name}), {name})" and call it as d(lambda y: y**2, x)'
                )
            self.changed_derivatives.append(scope.source.location)
        return t.substitute_symbols(self._record_derivative(body, variable), {placeholder: argument})

    def _record_derivative(self, body: Term, variable: Term) -> Term:
        derivative = build_derivative(body, variable)
        self.derivatives[derivative] = None
        return derivative

    def _differentiate_by_declared_real(self, body_tree: ast.expr, variable: Term, scope: Scope) -> Term:
        """Differentiate through the arguments of the enclosing `let`, as in `curvature(f) = diff(diff(f, x), x)`.

        If the body also depends on `variable` by itself, holding the arguments constant is a second reasonable
        meaning, so the expression is rejected as ambiguous.
        """
        if variable.op != "var" or variable.sort != t.REAL or variable.args:
            raise BadInput(DIFF_USAGE)
        symbol, body = variable.data, self.parse_tree(body_tree, scope)
        if any(other.name in self.defined for other in body.symbols):
            raise BadInput("diff: the term contains a defined sequence, whose derivative is unknown")
        is_ambiguous = any(symbol in self._argument_symbols.get(other, ()) for other in body.symbols)
        arguments = {name: value for name, value in scope.local.items() if isinstance(value, Term)}
        if not is_ambiguous and any(symbol in argument.symbols for argument in arguments.values()):
            renamed = Symbol(f"#{scope.level}:{symbol.name}:argument", t.REAL)
            local = {k: t.substitute_symbols(v, {symbol: t.make_variable(renamed)}) for k, v in arguments.items()}
            derivative_count = len(self.derivatives)
            probe = self.parse_tree(body_tree, replace(scope, local={**scope.local, **local}, level=scope.level + 1))
            while len(self.derivatives) > derivative_count:
                self.derivatives.popitem()
            is_ambiguous = is_dependent_on(probe, symbol) and is_dependent_on(probe, renamed)
        if is_ambiguous:
            raise BadInput(
                f"diff is ambiguous: it is taken with respect to the declared real {symbol.name}, which also occurs in"
                f" an argument of this let; make {symbol.name} a parameter to hold the arguments constant, or write"
                " diff outside the let to differentiate them too"
            )
        return self._record_derivative(body, variable)

    def _resolve_symbols(self, symbols: frozenset[Symbol]) -> frozenset[Symbol]:
        """Return `symbols`, with each parameter's placeholder replaced by the symbols of its argument."""
        charge_steps(len(symbols))
        return frozenset().union(*[self._argument_symbols.get(symbol, {symbol}) for symbol in symbols])

    def _look_up_name(self, name: str, scope: Scope, is_called: bool) -> _Value:
        if (value := scope.local.get(name, self.values.get(name))) is not None:
            return value
        if name in self.symbols:
            return _SymbolReference(self.symbols[name], (), scope.outcome)
        if name in scope.expanding:
            raise BadInput(f"the abbreviation {name} refers to itself; write a recursion with define")
        if name in self.lets:
            parameters, source = self.lets[name]
            return _Closure(parameters, source.tree, Scope(source, {}, expanding=(*scope.expanding, name)))
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name in _UNSUPPORTED_NAMES:
            raise BadInput(f"{name} is unsupported: {_UNSUPPORTED_NAMES[name]}")
        if name in BUILTIN_FUNCTIONS:
            raise BadInput(f"{name} is a built-in function; call it, pass it as `lambda y: {name}(y)`, or declare it")
        similar_names = get_close_matches(name[:40], [*scope.local, *self.lets, *self.symbols, *BUILTINS], 1)
        advice = [f"did you mean {similar}?" for similar in similar_names]
        if is_called:
            advice.append(f'declare it as in maps."{name:.40}(vector)" = "real", or under functions, let or include')
        raise BadInput(
            f"unknown name {name:.40}; {' or '.join(advice) or 'declare it under reals, naturals or vectors'}"
        )

    def _parse_application(self, tree: ast.expr, scope: Scope) -> Term:
        """Parse a name with its indices and arguments, if any."""
        head, index_trees, argument_trees = split_application(tree)
        name, is_called = head.id if isinstance(head, ast.Name) else "", isinstance(tree, ast.Call)
        value = self._look_up_name(name, scope, is_called)
        if isinstance(value, _Closure):
            is_saturated = len(index_trees) == len(value.parameters) and bool(index_trees or name not in scope.local)
            if not (is_called and is_saturated):
                return self._call_closure(name, value, [*index_trees, *argument_trees], scope)
            value = self._call_closure(name, value, index_trees, scope)  # a `let` that denotes a function
        elif isinstance(value, _SymbolReference):
            symbol = value.symbol
            args = [*value.indices, *[self.parse_tree(index, scope) for index in index_trees]]
            if len(args) != symbol.arity:
                raise BadInput(f"{name} takes {symbol.arity} indices or arguments, not {len(args)}")
            if any(index.sort != t.INT for index in args):
                raise BadInput("an index must be an integer term; declare its variables under naturals")
            if symbol.is_map:
                args += self._parse_map_arguments(symbol, argument_trees, scope)
            args += [scope.outcome if value.outcome is None else value.outcome] * symbol.is_random
            value, is_called = t.make_variable(symbol, *args), is_called and not symbol.is_map
        elif index_trees:
            raise BadInput(f"{name} takes 0 indices or arguments, not {len(index_trees)}")
        return self._call_function(value, argument_trees, scope) if is_called else value

    def _parse_map_arguments(self, symbol: Symbol, trees: list[ast.expr], scope: Scope) -> list[Term]:
        sorts = [sort for sort in symbol.arguments if sort != t.OUTCOME]
        args = [self.parse_tree(tree, scope) for tree in trees]
        if len(args) == len(sorts):
            args = [coerce_to_vector(arg) if sort == t.VECTOR else arg for arg, sort in zip(args, sorts, strict=True)]
            if all(map(t.is_subsort, [arg.sort for arg in args], sorts)):
                return args
        raise BadInput(f"the map {symbol.name} takes ({', '.join(sorts)}), not ({', '.join(a.sort for a in args[:6])})")

    def _call_function(self, function: Term, trees: list[ast.expr], scope: Scope) -> Term:
        if function.sort != t.FUNCTION:
            raise BadInput("only a declared function can be called, or a map or a lambda; write products with *")
        return make_node("value", function, *[coerce_to_vector(self.parse_tree(tree, scope)) for tree in trees])

    def _call_closure(self, name: str, closure: _Closure, trees: list[ast.expr], scope: Scope) -> Term:
        if len(trees) != len(closure.parameters):
            raise BadInput(f"{name} takes {len(closure.parameters)} indices or arguments, not {len(trees)}")
        args = tuple([self._parse_argument(tree, scope) for tree in trees])
        key = (closure if name in scope.local else name, args, scope.outcome)
        if key not in self._expansion_cache:
            charge_steps(10)
            # The caller's level exceeds that of every placeholder in the arguments and in the closure's scope.
            body_scope = replace(
                closure.scope,
                local={**closure.scope.local, **dict(zip(closure.parameters, args, strict=True))},
                level=scope.level,
                loop_variables=closure.scope.loop_variables.difference(closure.parameters),
                outcome=scope.outcome,
            )
            self._expansion_cache[key] = self.parse_tree(closure.tree, body_scope)
            terms = tuple([arg for arg in args if isinstance(arg, Term)])
            if name not in scope.local and len(terms) == len(args):
                self.expansions.setdefault((name, terms), self._expansion_cache[key])
        return self._expansion_cache[key]

    def _parse_argument(self, tree: ast.expr, scope: Scope) -> _Value:
        """Parse an argument of a `let`: a term, or a lambda, `let`, sequence or map that the body applies."""
        match tree:
            case ast.Lambda(ast.arguments(posonlyargs=[], vararg=None, kwonlyargs=[], kwarg=None, defaults=[])):
                parameters = tuple(parameter.arg for parameter in tree.args.args)
                if len(set(parameters)) == len(parameters):
                    return _Closure(parameters, tree.body, scope)
            case ast.Name(id=name) | ast.Subscript(value=ast.Name(id=name)) if self._is_declared(name, scope):
                value, (_, index_trees, _) = self._look_up_name(name, scope, False), split_application(tree)
                if isinstance(value, _Closure) and not index_trees and (value.parameters or name in scope.local):
                    return value
                if isinstance(value, _SymbolReference) and (
                    value.symbol.is_map or (value.symbol.arity > 0 and not index_trees)
                ):
                    return replace(value, indices=(*value.indices, *[self.parse_tree(i, scope) for i in index_trees]))
        if isinstance(tree, ast.Lambda):
            raise scope.source.build_error(tree, "a lambda takes distinct plain parameters, as in `lambda x, y: x + y`")
        return self.parse_tree(tree, scope)

    def _parse_comprehension(self, op: str, element: ast.expr, loops: list[ast.comprehension], scope: Scope) -> Term:
        """Parse a sum, product, quantifier or extremum."""
        if not loops:
            return self.parse_tree(element, scope)
        loop, target = loops[0], loops[0].target
        if not isinstance(target, ast.Name) or loop.is_async:
            raise BadInput("write `for t in range(a, b)`")

        def parse_element(value: Term) -> Term:
            loop_scope = replace(
                scope,
                local={**scope.local, target.id: value},
                level=scope.level + 1,
                loop_variables=scope.loop_variables | {target.id},
            )
            body = self._parse_comprehension(op, element, loops[1:], loop_scope)
            for condition in reversed(loop.ifs):
                body = apply_filter(op, self.parse_tree(condition, loop_scope), body)
            return body

        match loop.iter:
            case ast.Call(ast.Name("range"), [_] | [_, _] as endpoints) if "range" not in scope.local:
                start, end = [t.ZERO, *[self.parse_tree(end, scope) for end in endpoints]][-2:]
                return self._parse_range_loop(op, target.id, start, end, parse_element, scope)
            case ast.Call(ast.Name("count"), [start_tree]) if self.allows_unbounded_ranges and op in ("all", "any"):
                return self._parse_range_loop(
                    op, target.id, self.parse_tree(start_tree, scope), t.INFINITY, parse_element, scope
                )
            case ast.Name(id=name) if (
                op in ("all", "any") and name in QUANTIFIER_DOMAINS and not self._is_declared(name, scope)
            ):
                variable = t.make_variable(Symbol(f"#{scope.level}", QUANTIFIER_DOMAINS[name]))
                body = parse_element(variable)
            case ast.Name(id=name) | ast.Subscript(ast.Name(id=name)) | ast.Call(ast.Name(id=name)) if (
                op in ("all", "any") and name != "range" and (name == "subdiff" or self._is_declared(name, scope))
            ):
                variable = t.make_variable(Symbol(f"#{scope.level}", t.VECTOR))
                body = apply_filter(op, self._parse_membership(variable, loop.iter, scope), parse_element(variable))
            case _:
                raise BadInput(
                    "write `for t in range(a, b)`; all and any also take Reals, Vectors, Integers or a declared set"
                )
        term = t.quantify_symbol("forall" if op == "all" else "exists", variable.data, body)
        self.loop_names.setdefault(term, target.id)
        return term

    def _parse_range_loop(
        self, op: str, name: str, start: Term, end: Term, parse_element: Callable[[Term], Term], scope: Scope
    ) -> Term:
        """Parse the loop of `name` over a range. A short range with literal endpoints is unrolled."""
        if start.sort != t.INT or end.sort not in (t.INT, t.LIMIT):
            raise BadInput("the endpoints of a range must be integer terms; declare their variables under naturals")
        if start.op == end.op == "num" and 0 < end.data - start.data <= MAX_UNROLLED:
            operands = [parse_element(make_number(index)) for index in range(int(start.data), int(end.data))]
            joined = fold_literals(_UNROLLED_OPERATORS[op], *operands)
            if op == "prod" and joined.sort == t.VECTOR:
                raise BadInput("prod takes reals, not vectors")
            return operands[0] if len(operands) == 1 else joined
        placeholder = Symbol(f"#{scope.level}", t.INT)
        body = t.bind_symbols(parse_element(t.make_variable(placeholder)), placeholder)
        term = make_node(op + "of" * (op in ("max", "min")), start, end, body)
        self.loop_names.setdefault(term, name)
        if start.op == end.op == "num" and end.data <= start.data:
            return {"sum": t.get_zero_like(term), "prod": t.ONE, "all": t.TRUE, "any": t.FALSE}.get(op, term)
        return term


def _reject_constant_body(name: str, value: Term) -> None:
    """Reject `value`, the body of E or measurable that lacks the bound outcome, unless it is a literal or a mean."""
    if any(symbol.sort == t.OUTCOME for symbol in value.symbols):
        raise BadInput(
            f"the term under {name} is an argument of a `let`, which is read outside {name};"
            " pass `lambda: X` as the argument, and write X() in the `let`"
        )
    if value.symbols and not any(symbol.is_random for symbol in value.symbols):
        raise BadInput(f'the term under {name} is not random; list its random symbols, as in random = ["X"]')
