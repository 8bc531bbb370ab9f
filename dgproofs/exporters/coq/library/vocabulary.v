(** A real inner-product space, of any dimension. *)
Record InnerProductSpace := {
  vector :> Type;
  vzero : vector;
  vadd : vector -> vector -> vector;
  vopp : vector -> vector;
  vscale : R -> vector -> vector;
  dot : vector -> vector -> R;
  vadd_assoc : forall u v w, vadd u (vadd v w) = vadd (vadd u v) w;
  vadd_comm : forall u v, vadd u v = vadd v u;
  vadd_zero : forall v, vadd v vzero = v;
  vadd_opp : forall v, vadd v (vopp v) = vzero;
  vscale_one : forall v, vscale 1 v = v;
  vscale_assoc : forall a b v, vscale a (vscale b v) = vscale (a * b) v;
  vscale_vadd : forall a u v, vscale a (vadd u v) = vadd (vscale a u) (vscale a v);
  vscale_plus : forall a b v, vscale (a + b) v = vadd (vscale a v) (vscale b v);
  dot_comm : forall u v, dot u v = dot v u;
  dot_add : forall u v w, dot (vadd u v) w = dot u w + dot v w;
  dot_scale : forall a u w, dot (vscale a u) w = a * dot u w;
  dot_nonneg : forall v, 0 <= dot v v;
  dot_definite : forall v, dot v v = 0 -> v = vzero
}.
Declare Scope V_scope.
Delimit Scope V_scope with V.
Arguments vzero {_}.
Arguments vadd {_} (_ _)%V.
Arguments vopp {_} _%V.
Arguments vscale {_} _%R _%V.
Arguments dot {_} (_ _)%V.
Notation "u + v" := (vadd u v) : V_scope.
Notation "u - v" := (vadd u (vopp v)) : V_scope.
Notation "- v" := (vopp v) : V_scope.
Notation "a * v" := (vscale a v) : V_scope.
Notation "v / a" := (vscale (Rinv a) v) : V_scope.
Notation sqnorm v := (dot v v) (only parsing).
Notation norm v := (sqrt (dot v v)) (only parsing).

(** A function, with a fixed but arbitrary subgradient at each point. *)
Record Func (E : InnerProductSpace) := { value :> E -> R; grad : E -> E }.
Arguments value {E} _ _%V.
Arguments grad {E} _ _%V.

(** g is a subgradient of f at x. *)
Definition subgradient {E : InnerProductSpace} (g : E) (f : Func E) (x : E) : Prop :=
  forall y : E, f y >= f x + dot g (y - x).
Arguments subgradient {E} _%V _ _%V.

(** A set, with a map that closed_convex requires to be its projection. *)
Record Domain (E : InnerProductSpace) := { member : E -> Prop; proj : E -> E }.
Arguments member {E} _ _%V.
Arguments proj {E} _ _%V.

(** K is convex, and proj K x is its nearest point to x. Every non-empty closed convex set has such a map. *)
Definition closed_convex {E} (K : Domain E) : Prop :=
  (forall (x y : E) s, member K x -> member K y -> 0 <= s <= 1 -> member K ((1 - s) * x + s * y)) /\
  (forall x : E, member K (proj K x)) /\
  (forall x u : E, member K u -> dot (x - proj K x) (u - proj K x) <= 0).

(** Classical decidability, so that any proposition can be the condition of an if. *)
Lemma decide (P : Prop) : {P} + {~ P}.
Proof. destruct (ClassicalDedekindReals.sig_not_dec P); [left; now apply NNPP | now right]. Qed.

(** The absolute value. *)
Definition abs (x : R) : R := Rmax x (- x).

(** A real to a natural power that is given as an integer. *)
Definition rpow (x : R) (n : Z) : R := x ^ Z.to_nat n.

(** An integer to a natural power that is given as an integer. *)
Definition zpow (x n : Z) : Z := (x ^ Z.max 0 n)%Z.

(** big op e a b f is the left fold of op over f a, ..., f (b - 1), from e. It is e if b <= a. *)
Definition big {A} (op : A -> A -> A) (e : A) (a b : Z) (f : Z -> A) : A :=
  (fix first n := match n with O => e | S k => op (first k) (f (a + Z.of_nat k)%Z) end) (Z.to_nat (b - a)).

(** The sum of the reals f t, for a <= t < b. *)
Definition sum : Z -> Z -> (Z -> R) -> R := big Rplus 0.

(** The sum of the integers f t, for a <= t < b. *)
Definition zsum : Z -> Z -> (Z -> Z) -> Z := big Z.add 0%Z.

(** The sum of the vectors f t, for a <= t < b. *)
Definition vsum {E : InnerProductSpace} : Z -> Z -> (Z -> E) -> E := big vadd vzero.

(** The product of the reals or of the integers f t, for a <= t < b. *)
Definition prodof : Z -> Z -> (Z -> R) -> R := big Rmult 1.
Definition zprodof : Z -> Z -> (Z -> Z) -> Z := big Z.mul 1%Z.

(** The maximum or minimum of f t, for a <= t < b, among reals or integers. It is 0 if b <= a. *)
Definition extremum {A} (op : A -> A -> A) (zero : A) (a b : Z) (f : Z -> A) : A :=
  if (a <? b)%Z then big op (f a) a b f else zero.
Definition maxof := extremum Rmax 0.
Definition minof := extremum Rmin 0.
Definition zmaxof := extremum Z.max 0%Z.
Definition zminof := extremum Z.min 0%Z.

(** An orthonormal basis of a space of finite dimension, numbered from 0. *)
Record Coordinates (E : InnerProductSpace) := {
  dimension : Z;
  basis_vector : Z -> E;
  dimension_nonneg : (0 <= dimension)%Z;
  basis_orthonormal : forall i j, (0 <= i < dimension)%Z -> (0 <= j < dimension)%Z ->
    dot (basis_vector i) (basis_vector j) = if (i =? j)%Z then 1 else 0;
  basis_parseval : forall v, sum 0 dimension (fun i => dot (basis_vector i) v ^ 2) = sqnorm v
}.
Arguments dimension {E}.
Arguments basis_vector {E}.

(** A finite probability space with a filtration. Two outcomes have the same label at time t if they have the same
    history before t. The weights need not sum to 1, because every expectation is a ratio. *)
Record FilteredSpace := {
  outcome :> Type;
  outcomes : list outcome;
  first_outcome : outcome;
  weight : outcome -> R;
  label : Z -> outcome -> Z;
  outcomes_complete : forall w, In w outcomes;
  weight_positive : forall w, 0 < weight w;
  label_trivial : forall t v w, (t <= 0)%Z -> label t v = label t w;
  label_refines : forall s t v w, (s <= t)%Z -> label t v = label t w -> label s v = label s w
}.
Arguments weight {_}.
Arguments label {_}.
Definition history {P : FilteredSpace} (t : Z) (w : P) : R := IZR (label t w).

(** The expectation of X, conditional on the history of the outcome w before time t. *)
Definition cell_of {P : FilteredSpace} (t : Z) (w : P) := filter (fun v => label t v =? label t w)%Z (outcomes P).
Definition list_sum_by {A} (f : A -> R) : list A -> R := fold_right (fun a rest => f a + rest) 0.
Definition expectation {P : FilteredSpace} (t : Z) (w : P) (X : P -> R) : R :=
  list_sum_by (fun v => weight v * X v) (cell_of t w) / list_sum_by weight (cell_of t w).

(** The conditional expectation of a vector. *)
Definition vexpectation {E : InnerProductSpace} {P : FilteredSpace} (t : Z) (w : P) (X : P -> E) : E :=
  (fold_right (fun v rest => weight v * X v + rest) vzero (cell_of t w) / list_sum_by weight (cell_of t w))%V.

(** The zero-dimensional space. *)
Definition origin : InnerProductSpace.
Proof.
  refine (Build_InnerProductSpace unit tt (fun _ _ => tt) (fun _ => tt) (fun _ _ => tt) (fun _ _ => 0)
    _ _ _ _ _ _ _ _ _ _ _ _ _); intros; try destruct v; auto with real.
Defined.

(** The product of the real line and a space. *)
Definition extend (E : InnerProductSpace) : InnerProductSpace.
Proof.
  refine (Build_InnerProductSpace (R * E) (0, vzero) (fun u v => (fst u + fst v, (snd u + snd v)%V))
    (fun v => (- fst v, (- snd v)%V)) (fun a v => (a * fst v, (a * snd v)%V))
    (fun u v => fst u * fst v + dot (snd u) (snd v)) _ _ _ _ _ _ _ _ _ _ _ _ _).
  1-8: abstract (intros; destruct v; cbn; f_equal; [ring |]; auto using vadd_assoc, vadd_comm, vadd_zero,
    vadd_opp, vscale_one, vscale_assoc, vscale_vadd, vscale_plus).
  - abstract (intros; rewrite dot_comm; ring).
  - abstract (intros; cbn; rewrite dot_add; ring).
  - abstract (intros; cbn; rewrite dot_scale; ring).
  - abstract (intros; apply Rplus_le_le_0_compat; [apply Rle_0_sqr | apply dot_nonneg]).
  - abstract (intros [a v] H; destruct (Rplus_eq_R0 _ _ (Rle_0_sqr a) (dot_nonneg E v) H);
      f_equal; [now apply Rsqr_0_uniq | now apply dot_definite]).
Defined.

(** Euclidean space of dimension n, and its standard basis, numbered from 1. *)
Fixpoint euclidean (n : nat) : InnerProductSpace := match n with O => origin | S k => extend (euclidean k) end.
Fixpoint basis (n : nat) (i : positive) : euclidean n :=
  match n with O => tt | S k => if (Z.pos i =? Z.of_nat (S k))%Z then (1, vzero) else (0, basis k i) end.

(** Samples of a function, and conditions on each of them or on each ordered pair. *)
Record Sample (E : InnerProductSpace) := sample { sample_point : E; sample_gradient : E; sample_value : R }.
Arguments sample {E} (_ _)%V _%R.
Arguments sample_point {E}.
Arguments sample_gradient {E}.
Arguments sample_value {E}.
Definition each {A} (P : A -> Prop) : list A -> Prop := fold_right (fun a rest => P a /\ rest) True.
Fixpoint pairwise {A} (P : A -> A -> Prop) (l : list A) : Prop :=
  match l with nil => True | a :: rest => each (fun b => P a b /\ P b a) rest /\ pairwise P rest end.
Definition through {E} (data : list (Sample E)) (f : Func E) : Prop :=
  each (fun s => f (sample_point s) = sample_value s /\ grad f (sample_point s) = sample_gradient s) data.
Fixpoint distinct_points {E} (data : list (Sample E)) : Prop :=
  match data with
  | nil => True
  | p :: rest => each (fun q => sqnorm (sample_point q - sample_point p) > 0) rest /\ distinct_points rest
  end.

(** The gradient of each sample is a subgradient of f. *)
Definition subgradients_at {E} (data : list (Sample E)) (f : Func E) : Prop :=
  each (fun s => subgradient (sample_gradient s) f (sample_point s)) data.
