(** Quantifiers over the integers t with a <= t < b, or with a <= t. *)
Definition all_in (a b : Z) (P : Z -> Prop) := forall t, (a <= t < b)%Z -> P t.
Definition any_in (a b : Z) (P : Z -> Prop) := exists t, (a <= t < b)%Z /\ P t.
Definition all_from (a : Z) (P : Z -> Prop) := forall t, (a <= t)%Z -> P t.
Definition any_from (a : Z) (P : Z -> Prop) := exists t, (a <= t)%Z /\ P t.

(** Exactly one of P and Q holds. *)
Definition opposite (P Q : Prop) := (P \/ Q) /\ (P -> Q -> False).
Lemma opposite_flip P Q : opposite P Q -> opposite Q P.
Proof. intros [[] ?]; split; auto. Qed.
Lemma opposite_elim P Q : opposite P Q -> P -> Q -> False.
Proof. now intros []. Qed.
Lemma by_contradiction (P Q : Prop) : opposite P Q -> (Q -> False) -> P.
Proof. now intros [[] _]. Qed.
Lemma opposite_not P : opposite P (~ P).
Proof. split; [apply classic | auto]. Qed.
Lemma opposite_le a b : opposite (a <= b) (a > b).
Proof. split; [apply Rle_or_lt | apply Rle_not_lt]. Qed.
Lemma opposite_lt a b : opposite (a < b) (a >= b).
Proof. split; [destruct (Rlt_le_dec a b); auto using Rle_ge | apply Rlt_not_ge]. Qed.

(** The negation of a conjunction. *)
Lemma opposite_true : opposite True False.
Proof. split; auto. Qed.
Lemma opposite_and P Q P' Q' : opposite P P' -> opposite Q Q' -> opposite (P /\ Q) (P' \/ Q').
Proof. intros [A B] [C D]. split; [destruct A, C | intros [] []]; auto. Qed.

(** The negation of a quantified formula. *)
Lemma opposite_within (D P Q : Z -> Prop) :
  (forall t, opposite (P t) (Q t)) -> opposite (forall t, D t -> P t) (exists t, D t /\ Q t).
Proof.
  intro H. split; [| intros A (t & T & B); exact (opposite_elim _ _ (H t) (A t T) B)].
  destruct (classic (exists t, D t /\ Q t)) as [| N]; [now right | left].
  intros t T. apply (by_contradiction _ _ (H t)). eauto.
Qed.
Definition opposite_in a b := opposite_within (fun t => a <= t < b)%Z.
Definition opposite_from a := opposite_within (fun t => a <= t)%Z.

(** The negation of a quantifier over a type. *)
Lemma opposite_forall A (P Q : A -> Prop) :
  (forall x, opposite (P x) (Q x)) -> opposite (forall x, P x) (exists x, Q x).
Proof.
  intro H. split; [| intros B (x & C); exact (opposite_elim _ _ (H x) (B x) C)].
  destruct (classic (exists x, Q x)) as [| N]; [now right | left]. intro x. apply (by_contradiction _ _ (H x)). eauto.
Qed.

(** The rest of a refutation, about any value that has a property. *)
Lemma exists_elim A (P : A -> Prop) : (exists x, P x) -> (forall x, P x -> False) -> False.
Proof. intros [x H] N. exact (N x H). Qed.

(** Disjunction elimination. *)
Lemma not_left (P Q : Prop) : P \/ Q -> (P -> False) -> Q.
Proof. now intros []. Qed.
Lemma not_right (P Q : Prop) : P \/ Q -> (Q -> False) -> P.
Proof. now intros []. Qed.
Lemma on_right (P Q Q' : Prop) : P \/ Q -> (Q -> Q') -> P \/ Q'.
Proof. intros []; auto. Qed.
Lemma or_of_implication (P P' Q : Prop) : opposite P P' -> (P' -> Q) -> P \/ Q.
Proof. intros [[] _]; auto. Qed.

(** An instance of a quantified formula. *)
Lemma instance_from a P t : all_from a P -> IZR t < IZR a \/ P t.
Proof. intro H. destruct (Z_lt_le_dec t a); auto using IZR_lt. Qed.
Lemma instance_in a b P t : all_in a b P -> IZR t < IZR a \/ IZR t >= IZR b \/ P t.
Proof. intro H. destruct (Z_lt_le_dec t a), (Z_lt_ge_dec t b); auto using IZR_lt, IZR_ge. Qed.

(** Well-founded induction, as the least-element principle. *)
Lemma least_from a P Q : (forall t, opposite (P t) (Q t)) -> any_from a P ->
  (forall t, IZR t >= IZR a /\ P t /\ all_in a t Q -> False) -> False.
Proof.
  intros O (t & T & H) N. revert H. pattern t. apply (Zlt_lower_bound_ind _ a); [| easy].
  intros s IH S H. apply (N s). split; [now apply IZR_ge, Z.le_ge | split; [easy |]].
  intros r B. apply (by_contradiction _ _ (opposite_flip _ _ (O r))), IH, B.
Qed.
Lemma least_in a b P Q : (forall t, opposite (P t) (Q t)) -> any_in a b P ->
  (forall t, IZR t >= IZR a /\ IZR t < IZR b /\ P t /\ all_in a t Q -> False) -> False.
Proof.
  intros O (t & [A B] & H) N. apply (least_from a P Q O); [now exists t |]. intros s (S & G & L).
  destruct (Z_lt_le_dec t s) as [T | T]; [exact (opposite_elim _ _ (O t) H (L t (conj A T))) |].
  apply (N s). repeat split; try easy. apply IZR_lt, (Z.le_lt_trans _ _ _ T B).
Qed.

(** No integer lies strictly between b and b + 1. *)
Lemma integrality a b : IZR a <= IZR b \/ IZR a >= IZR (b + 1).
Proof. destruct (Z_le_gt_dec a b); [left; now apply IZR_le | right; apply IZR_ge; lia]. Qed.

(** Conditionals. *)
Definition ite A (P : Prop) (yes no : A) : A := if decide P then yes else no.
Lemma ite_yes A (P : Prop) yes no : P -> ite A P yes no = yes.
Proof. unfold ite. now destruct (decide P). Qed.
Lemma ite_no A P Q yes no : opposite P Q -> Q -> ite A P yes no = no.
Proof. intros O H. unfold ite. destruct (decide P) as [G |]; [destruct (opposite_elim _ _ O G H) | easy]. Qed.
Lemma unfold_if A P Q yes no : opposite P Q -> P /\ ite A P yes no = yes \/ Q /\ ite A P yes no = no.
Proof. intro O. destruct (proj1 O); [left | right]; eauto using ite_yes, ite_no. Qed.
Lemma ite_cast P yes no : IZR (ite Z P yes no) = ite R P (IZR yes) (IZR no).
Proof. unfold ite. now destruct (decide P). Qed.

(** Powers. *)
Lemma unfold_power x n :
  IZR n < 0 \/ IZR n = 0 /\ rpow x n = 1 \/ IZR n > 0 /\ rpow x n = x * rpow x (n + - (1)).
Proof.
  destruct (Z.lt_total n 0) as [H | [-> | H]]; [left; now apply IZR_lt | now right; left | right; right].
  split; [now apply IZR_lt |]. unfold rpow. now replace (Z.to_nat n) with (S (Z.to_nat (n + - (1)))) by lia.
Qed.

(** Unfolding and induction for a fold over a range. *)
Lemma big_empty A op (e : A) a b f : (b <= a)%Z -> big op e a b f = e.
Proof. intro. unfold big. now replace (Z.to_nat (b - a)) with O by lia. Qed.
Lemma big_last A op (e : A) a b f : (a < b)%Z -> big op e a b f = op (big op e a (b - 1) f) (f (b - 1)%Z).
Proof.
  intro. unfold big. replace (Z.to_nat (b - a)) with (S (Z.to_nat (b - 1 - a))) by lia. do 2 f_equal. lia.
Qed.
Lemma range_ind a (P : Z -> Prop) :
  (forall b, (b <= a)%Z -> P b) -> (forall b, (a < b)%Z -> P (b - 1)%Z -> P b) -> forall b, P b.
Proof.
  intros B S b. destruct (Z.le_ge_cases b a) as [| H]; [now apply B |]. pattern b.
  apply (Zlt_lower_bound_ind _ a); [| easy]. intros c IH _.
  destruct (Z_lt_le_dec a c); [apply S, IH; lia | now apply B].
Qed.
Lemma unfold_sum A op (e : A) a b f :
  IZR b <= IZR a /\ big op e a b f = e \/
  IZR b > IZR a /\ big op e a b f = op (big op e a (b + - (1)) f) (f (b + - (1))%Z).
Proof.
  destruct (Z_lt_le_dec a b); [right | left]; split; [now apply IZR_lt | now apply big_last
    | now apply IZR_le | now apply big_empty].
Qed.

(** Sums and extrema depend only on the values in their range. *)
Lemma big_map A B (h : A -> B) op op' e a b f g : (forall x y, h (op x y) = op' (h x) (h y)) ->
  all_in a b (fun t => h (f t) = g t) -> h (big op e a b f) = big op' (h e) a b g.
Proof.
  intro H. induction b as [b | b ? IH] using (range_ind a); intro G; [now rewrite !big_empty |].
  rewrite !(big_last _ _ _ a b), H, IH, G; try (easy || lia). intros t T. apply G. lia.
Qed.
Lemma extremum_map A B (h : A -> B) op op' e a b f g : (forall x y, h (op x y) = op' (h x) (h y)) ->
  all_in a b (fun t => h (f t) = g t) -> h (extremum op e a b f) = extremum op' (h e) a b g.
Proof.
  intros H G. unfold extremum. destruct (Z.ltb_spec a b); [| easy]. rewrite <- (G a) by lia. now apply big_map.
Qed.
Lemma big_ext A op (e : A) a b f g : all_in a b (fun t => f t = g t) -> big op e a b f = big op e a b g.
Proof. now apply (big_map A A (fun x => x)). Qed.
Lemma extremum_ext A op (e : A) a b f g :
  all_in a b (fun t => f t = g t) -> extremum op e a b f = extremum op e a b g.
Proof. now apply (extremum_map A A (fun x => x)). Qed.

(** A sum of integers, as a sum of reals. *)
Lemma sum_cast a b f : IZR (zsum a b f) = sum a b (fun t => IZR (f t)).
Proof. now apply (big_map _ _ IZR Z.add Rplus 0%Z _ _ _ _ plus_IZR). Qed.

(** A product of integers, as a product of reals. *)
Lemma prod_cast a b f : IZR (big Z.mul 1%Z a b f) = big Rmult 1 a b (fun t => IZR (f t)).
Proof. now apply (big_map _ _ IZR Z.mul Rmult 1%Z _ _ _ _ mult_IZR). Qed.

(** The specification of a binary maximum or minimum. *)
Definition selects (op : R -> R -> R) (dominates : R -> R -> Prop) :=
  (forall x y z, dominates x y -> dominates y z -> dominates x z) /\
  forall x y, dominates (op x y) x /\ dominates (op x y) y /\ (op x y = x \/ op x y = y).
Lemma selects_max : selects Rmax Rge.
Proof. split; [exact Rge_trans |]. intros. repeat split; auto using Rle_ge, Rmax_l, Rmax_r. apply Rmax_case; auto. Qed.
Lemma selects_min : selects Rmin Rle.
Proof. split; [exact Rle_trans |]. intros. repeat split; auto using Rmin_l, Rmin_r. apply Rmin_case; auto. Qed.

(** The maximum or minimum of a list of reals. *)
Fixpoint among (m x : R) (l : list R) : Prop := match l with nil => m = x | y :: rest => m = x \/ among m y rest end.
Lemma unfold_extreme op dominates x l : selects op dominates ->
  let m := fold_left op l x in fold_right (fun y rest => dominates m y /\ rest) (among m x l) (x :: l).
Proof.
  intros [T S]. revert x. induction l as [| y l IH]; intro x; cbn in *.
  - split; [| easy]. destruct (S x x) as (A & _ & [B | B]); now rewrite B in A.
  - destruct (IH (op x y)) as [A B], (S x y) as (X & Y & C). split; [eauto | split; [eauto |]].
    revert B. generalize (fold_left op l (op x y)). intro m.
    assert (H : among m (op x y) l -> m = x \/ among m y l) by (destruct C as [-> | ->], l; cbn; tauto).
    revert H. generalize (among m (op x y) l) (m = x \/ among m y l). clear. induction l; cbn; [easy |].
    intros P Q H []. eauto.
Qed.

(** The maximum or minimum over a range. *)
Lemma unfold_extremum op dominates a b f : selects op dominates -> let m := extremum op 0 a b f in
  all_in a b (fun t => dominates m (f t)) /\ (IZR a >= IZR b \/ any_in a b (fun t => m = f t)).
Proof.
  intros [T S]. unfold extremum. destruct (Z.ltb_spec a b) as [H | H]; cbn.
  2: split; [intros t ?; lia | left; apply IZR_ge; lia].
  enough (all_in a b (fun t => dominates (big op (f a) a b f) (f t)) /\
    exists t, (t = a \/ a <= t < b)%Z /\ big op (f a) a b f = f t) as (A & t & B & C)
    by (split; [easy | right; exists t; split; [lia | easy]]).
  clear H. induction b as [b B | b B (A & t & C & D)] using (range_ind a).
  - split; [intros t ?; lia | exists a; auto using big_empty].
  - rewrite big_last by easy. destruct (S (big op (f a) a (b - 1) f) (f (b - 1)%Z)) as (X & Y & W). split.
    + intros s ?. destruct (Z.eq_dec s (b - 1)) as [-> |]; [easy | apply (T _ _ _ X), A; lia].
    + destruct W as [-> | ->]; [exists t | exists (b - 1)%Z]; (split; [lia | easy]).
Qed.

(** Extrema of integers, as extrema of reals. *)
Lemma max_cast x y : IZR (Z.max x y) = Rmax (IZR x) (IZR y).
Proof.
  destruct (Z.le_ge_cases x y); [rewrite Z.max_r, Rmax_right | rewrite Z.max_l, Rmax_left]; auto using IZR_le.
Qed.
Lemma min_cast x y : IZR (Z.min x y) = Rmin (IZR x) (IZR y).
Proof.
  destruct (Z.le_ge_cases x y); [rewrite Z.min_l, Rmin_left | rewrite Z.min_r, Rmin_right]; auto using IZR_le.
Qed.
Lemma extreme_cast op op' : (forall x y, IZR (op x y) = op' (IZR x) (IZR y)) ->
  forall l x, IZR (fold_left op l x) = fold_left op' (map IZR l) (IZR x).
Proof. intro H. induction l; intro x; cbn; [easy | now rewrite IHl, H]. Qed.

(** An extremum of integers over a range, as one of reals. *)
Lemma extremum_cast op op' : (forall x y, IZR (op x y) = op' (IZR x) (IZR y)) ->
  forall a b f, IZR (extremum op 0%Z a b f) = extremum op' 0 a b (fun t => IZR (f t)).
Proof. intros H a b f. now apply (extremum_map _ _ IZR op op' 0%Z). Qed.

(** Primitive recursion, for a sequence that a proof defines. The map h applies an entry to its arguments. *)
Definition recurse A (base : Z -> A) (next : Z -> A -> A) (t : Z) : A :=
  if (t <=? 0)%Z then base t else nat_rect _ (base 0%Z) (fun k => next (Z.of_nat (S k))) (Z.to_nat t).
Lemma recurse_equation A base next t B (h : A -> B) :
  h (recurse A base next t) = ite B (IZR t <= 0) (h (base t)) (h (next t (recurse A base next (t + - (1))))).
Proof.
  unfold ite, recurse at 1. destruct (decide _) as [H%le_IZR | H], (Z.leb_spec t 0) as [T | T];
    [easy | lia | now destruct H; apply IZR_le |].
  replace (Z.to_nat t) with (S (Z.to_nat (t + - (1)))) by lia. cbn [nat_rect]. do 2 f_equal; [lia |]. unfold recurse.
  destruct (Z.leb_spec (t + - (1)) 0); [now replace (t + - (1))%Z with 0%Z by lia | easy].
Qed.
