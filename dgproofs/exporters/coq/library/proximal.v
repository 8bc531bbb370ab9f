(** The proximal maps of all convex functions. Every complete space has them, and so every space of finite dimension. *)
Record Proximal (E : InnerProductSpace) := {
  prox_of : Func E -> R -> E -> E;
  prox_optimal : forall f mu s x, convex f mu -> mu >= 0 -> s > 0 ->
    subgradient ((x - prox_of f s x) / s) f (prox_of f s x)
}.
Arguments prox_of {E} _ _ _%R _%V.
