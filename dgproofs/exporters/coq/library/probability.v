(** Sums over lists. *)
Lemma list_sum_ext A (f g : A -> R) l : (forall a, In a l -> f a = g a) -> list_sum_by f l = list_sum_by g l.
Proof. induction l; intro H; cbn; [easy | f_equal; auto using in_eq, in_cons]. Qed.
Lemma list_sum_linear A (f g : A -> R) c l :
  list_sum_by (fun a => f a + c * g a) l = list_sum_by f l + c * list_sum_by g l.
Proof. unfold list_sum_by. induction l; cbn; [| rewrite IHl]; ring. Qed.
Lemma list_sum_scale A (f : A -> R) c l : list_sum_by (fun a => f a * c) l = list_sum_by f l * c.
Proof. unfold list_sum_by. induction l; cbn; [| rewrite IHl]; ring. Qed.
Lemma list_sum_le A (f g : A -> R) l : (forall a, In a l -> f a <= g a) -> list_sum_by f l <= list_sum_by g l.
Proof. induction l; intro H; cbn; [lra | apply Rplus_le_compat; auto using in_eq, in_cons]. Qed.
Lemma list_sum_lt A (f g : A -> R) l b : In b l -> (forall a, In a l -> f a < g a) -> list_sum_by f l < list_sum_by g l.
Proof.
  destruct l; [easy |]. intros _ H. apply Rplus_lt_le_compat; [| apply list_sum_le; left]; auto using in_eq, in_cons.
Qed.
Lemma list_sum_filter A (f : A -> R) p l :
  list_sum_by f (filter p l) = list_sum_by (fun a => if p a then f a else 0) l.
Proof. unfold list_sum_by. induction l; cbn; [easy |]. destruct (p a); cbn; rewrite IHl; ring. Qed.
Lemma list_sum_swap A (f : A -> A -> R) k l :
  list_sum_by (fun a => list_sum_by (f a) l) k = list_sum_by (fun b => list_sum_by (fun a => f a b) k) l.
Proof.
  unfold list_sum_by. induction k; cbn; [| rewrite IHk; clear IHk]; induction l; cbn; try rewrite <- IHl; ring.
Qed.

(** The cells of a filtration. *)
Lemma in_cell (P : FilteredSpace) t (w v : P) : In v (cell_of t w) <-> label t v = label t w.
Proof. unfold cell_of. rewrite filter_In, Z.eqb_eq. intuition auto using outcomes_complete. Qed.
Lemma cell_weight_positive (P : FilteredSpace) t (w : P) : 0 < list_sum_by weight (cell_of t w).
Proof.
  rewrite <- (Rmult_0_r (list_sum_by weight (cell_of t w))), <- list_sum_scale.
  apply (list_sum_lt _ _ _ _ w); [now apply in_cell | intros; rewrite Rmult_0_r; apply weight_positive].
Qed.
Lemma same_cell (P : FilteredSpace) t (v w : P) : label t v = label t w -> cell_of t v = cell_of t w.
Proof. unfold cell_of. now intros ->. Qed.

(** The named fact expectation-linear. *)
Lemma mean_linear (P : FilteredSpace) t (w : P) X c Y :
  expectation t w (fun v => X v + c * Y v) = expectation t w X + c * expectation t w Y.
Proof.
  unfold expectation. rewrite (list_sum_ext _ _ (fun v => weight v * X v + c * (weight v * Y v))) by (intros; ring).
  rewrite list_sum_linear. unfold Rdiv. ring.
Qed.

(** The named fact expectation-monotone. *)
Lemma mean_at_least (P : FilteredSpace) t (w : P) X c :
  (forall v, history t v <> history t w \/ X v >= c) -> expectation t w X >= c.
Proof.
  intro H. pose proof (cell_weight_positive P t w) as W. apply Rle_ge, (Rmult_le_reg_r _ _ _ W).
  unfold expectation, Rdiv. rewrite Rmult_assoc, Rinv_l, Rmult_1_r, Rmult_comm, <- list_sum_scale by lra.
  apply list_sum_le. intros v V%in_cell. pose proof (weight_positive P v).
  destruct (H v) as [[] |]; [now apply (f_equal IZR) | nra].
Qed.
Lemma mean_above (P : FilteredSpace) t (w : P) X c :
  (forall v, history t v <> history t w \/ X v > c) -> expectation t w X > c.
Proof.
  intro H. pose proof (cell_weight_positive P t w) as W. apply (Rmult_lt_reg_r _ _ _ W).
  unfold expectation, Rdiv. rewrite Rmult_assoc, Rinv_l, Rmult_1_r, Rmult_comm, <- list_sum_scale by lra.
  apply (list_sum_lt _ _ _ _ w); [now apply in_cell |]. intros v V%in_cell. pose proof (weight_positive P v).
  destruct (H v) as [[] |]; [now apply (f_equal IZR) | nra].
Qed.
Lemma mean_monotone (P : FilteredSpace) t (w : P) X c :
  ((exists v, history t v = history t w /\ X v < c) \/ expectation t w X >= c) /\
  ((exists v, history t v = history t w /\ X v <= c) \/ expectation t w X > c).
Proof.
  split; (eapply or_of_implication; [apply opposite_not | intro N]); [apply mean_at_least | apply mean_above];
    intro v; apply premise; intro; [apply Rnot_lt_ge | apply Rnot_le_gt]; eauto.
Qed.

(** The named fact expectation-dot. *)
Lemma mean_dot (E : InnerProductSpace) (P : FilteredSpace) t (w : P) (X : P -> E) y :
  dot (vexpectation t w X) y = expectation t w (fun v => dot (X v) y).
Proof.
  unfold vexpectation, expectation, Rdiv. rewrite dot_scale, Rmult_comm. f_equal.
  induction (cell_of t w); cbn; [apply dot_zero | now rewrite dot_add, dot_scale, IHl].
Qed.

(** The named fact expectation-tower, by an exchange of two sums. *)
Lemma mean_tower (P : FilteredSpace) s t (w : P) X :
  IZR s > IZR t \/ expectation s w (fun v => expectation t v X) = expectation s w X.
Proof.
  destruct (Z_lt_le_dec t s) as [| T]; [left; now apply IZR_lt | right]. unfold expectation at 1 3. f_equal.
  pose (mass (v : P) := list_sum_by weight (cell_of t v)).
  pose (joint (v u : P) := if (label t v =? label t u)%Z then weight v else 0).
  pose (share (u : P) := if (label s u =? label s w)%Z then weight u * X u / mass u else 0).
  unfold cell_of. rewrite !list_sum_filter.
  transitivity (list_sum_by (fun v => list_sum_by (fun u => joint v u * share u) (outcomes P)) (outcomes P)).
  - apply list_sum_ext. intros v _.
    transitivity (list_sum_by (fun u => weight u * X u) (cell_of t v) *
      if (label s v =? label s w)%Z then weight v / mass v else 0).
    { unfold expectation, mass, Rdiv. destruct (label s v =? label s w)%Z; ring. }
    unfold cell_of. rewrite list_sum_filter, <- list_sum_scale. apply list_sum_ext. intros u _.
    unfold joint, share, mass, Rdiv. rewrite (Z.eqb_sym (label t u)).
    destruct (Z.eqb_spec (label t v) (label t u)) as [H |]; [| ring].
    rewrite (same_cell _ _ _ _ H), (label_refines _ _ _ _ _ T H). destruct (label s u =? label s w)%Z; ring.
  - rewrite list_sum_swap. apply list_sum_ext. intros u _. rewrite list_sum_scale. unfold joint, share.
    rewrite <- (list_sum_filter _ weight). fold (cell_of t u) (mass u).
    destruct (label s u =? label s w)%Z; [field; apply Rgt_not_eq, cell_weight_positive | ring].
Qed.

(** The named fact expectation-tower, for vectors. *)
Lemma vector_mean_tower (E : InnerProductSpace) (P : FilteredSpace) s t (w : P) (X : P -> E) :
  IZR s > IZR t \/ vexpectation s w (fun v => vexpectation t v X) = vexpectation s w X.
Proof.
  apply (or_of_implication _ _ _ (opposite_flip _ _ (opposite_le _ _))). intro T. apply zero_distance_eq.
  set (y := (_ - _)%V) at 2. rewrite dot_add, dot_opp, !mean_dot.
  rewrite (functional_extensionality _ _ (fun v => mean_dot E P t v X y)).
  destruct (mean_tower P s t w (fun v => dot (X v) y)); lra.
Qed.

(** The named fact filtration. *)
Lemma filtration_fact (P : FilteredSpace) s t (a b : P) :
  history 0 a = history 0 b /\ (IZR s > IZR t \/ history t a <> history t b \/ history s a = history s b).
Proof.
  split; [now apply (f_equal IZR), label_trivial |]. assume_premises.
  eapply (f_equal IZR), label_refines; [apply le_IZR | apply eq_IZR]; eassumption.
Qed.

(** The named fact expectation-measurable. *)
Lemma mean_on_cell (P : FilteredSpace) t (a b : P) X :
  history t a <> history t b \/ expectation t a X = expectation t b X.
Proof. apply premise. unfold expectation. now intros ->%eq_IZR%same_cell. Qed.
Lemma vector_mean_on_cell (E : InnerProductSpace) (P : FilteredSpace) t (a b : P) (X : P -> E) :
  history t a <> history t b \/ vexpectation t a X = vexpectation t b X.
Proof. apply premise. unfold vexpectation. now intros ->%eq_IZR%same_cell. Qed.

(** The named fact expectation-linear, for vectors. *)
Lemma vector_mean_linear (E : InnerProductSpace) (P : FilteredSpace) t (w : P) (X : P -> E) c Y :
  vexpectation t w (fun v => X v + c * Y v)%V = (vexpectation t w X + c * vexpectation t w Y)%V.
Proof.
  apply zero_distance_eq. set (y := (_ - _)%V) at 2. rewrite dot_add, dot_opp, dot_add, dot_scale, !mean_dot.
  rewrite <- mean_linear. apply Rminus_diag_eq. f_equal. apply functional_extensionality. intro. now bilinear.
Qed.
