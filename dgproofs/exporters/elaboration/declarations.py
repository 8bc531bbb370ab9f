"""The file-level declarations that proofs share."""

from dgproofs.exporters.ir import CheckedStep, Definition, Expression, Variable, get_size

_MAX_INLINE_SIZE = 36  # leaves; larger checker data get a definition


class DeclarationTable:
    """Deduplicates closed expressions. `declarations` is in dependency order, and precedes every proof."""

    def __init__(self) -> None:
        self.declarations: list[Definition | CheckedStep] = []
        self._variables: dict[Expression, Variable] = {}
        self._steps: dict[Expression, CheckedStep] = {}

    def share_data(self, data: Expression) -> Expression:
        """Return `data` if it is small, and otherwise the variable of its definition."""
        return data if get_size(data) <= _MAX_INLINE_SIZE else self._define_constant("data", data, False)

    def define_point(self, vector: Expression) -> Variable:
        """Define `vector` as a constant that conversion compares by name, without unfolding its coordinates."""
        return self._define_constant("point", vector, True)

    def declare_step(self, data: Expression) -> CheckedStep:
        """Declare `data` as an input that the arithmetic checker accepts."""
        if data not in self._steps:
            number = len(self.declarations)
            self._steps[data] = CheckedStep(Variable("step", number), data, Variable("checked", number))
            self.declarations.append(self._steps[data])
        return self._steps[data]

    def _define_constant(self, hint: str, value: Expression, is_unfolded_last: bool) -> Variable:
        candidate = Variable(hint, len(self.declarations))
        variable = self._variables.setdefault(value, candidate)
        if variable is candidate:
            self.declarations.append(Definition(variable, value, is_unfolded_last))
        return variable
