"""Print the library blocks of each class in the kernel's registry: its definition, its facts and its inclusion."""

from collections.abc import Iterator, Mapping, Sequence

from dgproofs.exporters.coq.names import format_record_name
from dgproofs.exporters.coq.statement_printer import NOT, OR, TOP, StatementPrinter
from dgproofs.exporters.coq.syntax import wrap_line
from dgproofs.exporters.elaboration import classes
from dgproofs.exporters.ir import RecordName
from dgproofs.kernel import terms as t
from dgproofs.kernel.proofs.axioms import build_class_inclusion_axiom
from dgproofs.kernel.signature import Axiom, ObjectClass
from dgproofs.kernel.syntax.templates import get_class_variables
from dgproofs.kernel.terms import Symbol, Term


def iter_class_definitions(object_class: ObjectClass) -> Iterator[str]:
    """Yield the definition of the class's predicate and, if samples can witness it, of its interpolation conditions."""
    predicate, axioms = _build_predicate(object_class), classes.list_assumed_axioms(object_class)
    printer = _create_printer(object_class)
    members = [printer.format_term(other, NOT) for other in classes.list_superclass_predicates(predicate)]
    for axiom in axioms:
        points = _create_variables(axiom.variables)
        formulas = [printer.format_term(formula, OR) for formula in classes.instantiate_axiom(predicate, axiom, points)]
        members.append(f"forall {printer.format_binders([x.data for x in points])}, {' -> '.join(formulas)}")
    subject, *parameters = (argument.data for argument in predicate.args)
    header = f"{_format_name('class', object_class)} {{E}} {printer.format_binders([subject, *parameters])}"
    adjective = object_class.adjective.format(**{p.name: p.name for p in object_class.parameters})
    yield _format_definition(f"{subject.name} is {adjective}.", header, members)
    if subject.sort == t.FUNCTION and object_class.interpolable_with is not None:
        header = f"{_format_name('data', object_class)} {{E}} (data : list (Sample E))"
        yield _format_definition(
            f"The interpolation conditions of the class {_format_name('class', object_class)}.",
            f"{header} {printer.format_binders(parameters)}",
            [_format_sampled_axiom(predicate, axiom) for axiom in object_class.axioms],
        )


def iter_class_lemmas(object_class: ObjectClass) -> Iterator[str]:
    """Yield a lemma for each assumed axiom of the class, and the lemma that weakens its parameters."""
    predicate, printer = _build_predicate(object_class), _create_printer(object_class)
    for axiom in classes.list_assumed_axioms(object_class):
        points = _create_variables(axiom.variables)
        *premises, conclusion = classes.instantiate_axiom(predicate, axiom, points)
        clause = t.make_implication([predicate, *premises], conclusion)
        name = format_record_name(RecordName("fact", axiom.name))
        yield _format_lemma(printer, axiom.name, name, [*predicate.args, *points], clause, "class_fact")
    weaker = _build_predicate(object_class, "_weak")
    clause = build_class_inclusion_axiom(predicate, weaker)
    definitions = ", ".join(
        format_record_name(RecordName("class", p.op))
        for p in (predicate, *classes.list_superclass_predicates(predicate))
    )
    yield _format_lemma(
        printer,
        "class-inclusion",
        _format_name("inclusion", object_class),
        [*predicate.args, *weaker.args[1:]],
        clause,
        f"unfold {definitions}. class_inclusion",
    )


def _format_name(kind: str, object_class: ObjectClass) -> str:
    return format_record_name(RecordName(kind, object_class.name))


def _create_variables(sorts: Mapping[str, str]) -> list[Term]:
    return [t.make_variable(Symbol(name, sort)) for name, sort in sorts.items()]


def _build_predicate(object_class: ObjectClass, parameter_suffix: str = "") -> Term:
    sorts = get_class_variables(object_class).items()
    arguments = _create_variables({name + parameter_suffix * (sort == t.REAL): sort for name, sort in sorts})
    return t.make_node(object_class.name, *arguments)


def _create_printer(object_class: ObjectClass) -> StatementPrinter:
    variables = [*_build_predicate(object_class).args, *_build_predicate(object_class, "_weak").args]
    variables += [x for axiom in object_class.axioms for x in _create_variables(axiom.variables)]
    return StatementPrinter(list(dict.fromkeys(variable.data for variable in variables)))


def _format_sampled_axiom(predicate: Term, axiom: Axiom) -> str:
    samples = [
        classes.Sample(*_create_variables({name: t.VECTOR, f"grad_{name}": t.VECTOR, f"value_{name}": t.REAL}))
        for name in axiom.variables
    ]
    printer = StatementPrinter([term.data for terms in (predicate.args, *samples) for term in terms])
    patterns = " ".join(f"'(sample {' '.join(printer.symbol_names[x.data] for x in sample)})" for sample in samples)
    inequality = printer.format_term(classes.instantiate_at_samples(predicate, axiom, samples), TOP)
    return f"{'each' if len(samples) == 1 else 'pairwise'} (fun {patterns} => {inequality}) data"


def _format_definition(comment: str, header: str, members: Sequence[str]) -> str:
    closed = [f"({member})" if member.startswith("forall") else member for member in members[:-1]]
    lines = [f"Definition {header} : Prop :=", *[f"{member} /\\" for member in closed], f"{members[-1]}."]
    return "\n".join([f"(** {comment} *)", "\n".join(map(wrap_line, lines)).lstrip(), ""])


def _format_lemma(
    printer: StatementPrinter, fact_name: str, name: str, variables: Sequence[Term], clause: Term, script: str
) -> str:
    header = wrap_line(f"Lemma {name} E {printer.format_binders([x.data for x in variables])} :").lstrip()
    statement = wrap_line(f"{printer.format_term(clause, TOP)}.")
    return f"(** The named fact {fact_name}. *)\n{header}\n{statement}\nProof. {script}. Qed.\n"
