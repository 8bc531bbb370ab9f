(** The rules of differentiation, for the standard library's derivative. *)
Notation derivative := derivable_pt_lim (only parsing).
Lemma derivative_value f x a b : derivative f x a -> a = b -> derivative f x b.
Proof. now intros H <-. Qed.
Lemma derivative_ext f g x a : (forall y, g y = f y) -> derivative f x a -> derivative g x a.
Proof. now intros ->%functional_extensionality. Qed.
Lemma derivative_constant x c : derivative (fun _ => c) x 0.
Proof. apply derivable_pt_lim_const. Qed.
Lemma derivative_identity x : derivative (fun y => y) x 1.
Proof. apply derivable_pt_lim_id. Qed.
Lemma derivative_add x f a g b : derivative f x a -> derivative g x b -> derivative (fun y => f y + g y) x (a + b).
Proof. apply derivable_pt_lim_plus. Qed.
Lemma derivative_negate x f a : derivative f x a -> derivative (fun y => - f y) x (- a).
Proof. apply derivable_pt_lim_opp. Qed.
Lemma derivative_multiply x f a g b :
  derivative f x a -> derivative g x b -> derivative (fun y => f y * g y) x (a * g x + f x * b).
Proof. apply derivable_pt_lim_mult. Qed.
Lemma derivative_inverse x f a : derivative f x a -> f x <> 0 -> derivative (fun y => / f y) x (- a * / f x * / f x).
Proof.
  intros H N. apply (derivative_ext (fun y => 1 / f y)); [intro; symmetry; apply Rmult_1_l |].
  apply (derivative_value _ _ _ _ (derivable_pt_lim_div _ f x 0 a (derivative_constant x 1) H N)).
  unfold Rsqr. now field.
Qed.
Lemma derivative_power n x f a : derivative f x a ->
  derivative (fun y => f y ^ n) x (IZR (Z.of_nat n) * f x ^ pred n * a).
Proof. intro H. rewrite <- INR_IZR_INZ. exact (derivable_pt_lim_comp f _ _ _ _ H (derivable_pt_lim_pow _ n)). Qed.
Lemma derivative_exp x f a : derivative f x a -> derivative (fun y => exp (f y)) x (exp (f x) * a).
Proof. intro H. exact (derivable_pt_lim_comp f _ _ _ _ H (derivable_pt_lim_exp _)). Qed.
Lemma derivative_log x f a : derivative f x a -> f x > 0 -> derivative (fun y => ln (f y)) x (/ f x * a).
Proof. intros H P. exact (derivable_pt_lim_comp f _ _ _ _ H (derivable_pt_lim_ln _ P)). Qed.
Lemma derivative_sqrt x f a : derivative f x a -> f x >= 0 -> 2 * sqrt (f x) <> 0 ->
  derivative (fun y => sqrt (f y)) x (/ (2 * sqrt (f x)) * a).
Proof.
  intros H [P | Z] N; [exact (derivable_pt_lim_comp f _ _ _ _ H (derivable_pt_lim_sqrt _ P)) |].
  rewrite Z, sqrt_0 in N. lra.
Qed.

(** The derivative of a sum or a conditional, for any relation D between a function and its derivative. *)
Lemma derivative_fold A (D : (R -> A) -> A -> Prop) op e : D (fun _ => e) e ->
  (forall f a g b, D f a -> D g b -> D (fun y => op (f y) (g y)) (op a b)) ->
  forall a b (C : Z -> Prop) f d, all_in a b C -> (forall t, C t -> D (f t) (d t)) ->
  D (fun y => big op e a b (fun t => f t y)) (big op e a b d).
Proof.
  intros Zero Add a b C f d G H. induction b as [b B | b B IH] using (range_ind a).
  - rewrite big_empty by easy.
    now rewrite (functional_extensionality _ _ (fun y => big_empty A op e a b (fun t => f t y) B)).
  - rewrite big_last, (functional_extensionality _ _ (fun y => big_last A op e a b (fun t => f t y) B)) by easy.
    apply (Add _ _ (f (b - 1)%Z)); [apply IH; intros t T | apply H]; apply G; lia.
Qed.
Lemma derivative_if A (D : (R -> A) -> A -> Prop) P Q (C C' : Prop) f a g b : opposite P Q -> Q \/ C -> P \/ C' ->
  (C -> D f a) -> (C' -> D g b) -> D (fun y => ite A P (f y) (g y)) (ite A P a b).
Proof. intros [_ O] H H'. unfold ite. destruct (decide P); tauto. Qed.

(** The derivative of a vector is specified by the product rule for its inner products. *)
Definition vector_derivative (E : InnerProductSpace) x (u : R -> E) (a : E) := forall (v : R -> E) b,
  (forall w, derivative (fun y => dot w (v y)) x (dot w b)) ->
  derivative (fun y => dot (u y) (v y)) x (dot a (v x) + dot (u x) b).
Lemma vector_derivative_constant E x c : vector_derivative E x (fun _ => c) vzero.
Proof. intros v b H. now rewrite dot_zero, Rplus_0_l. Qed.
Lemma vector_derivative_add E x f a g b : vector_derivative E x f a -> vector_derivative E x g b ->
  vector_derivative E x (fun y => f y + g y)%V (a + b)%V.
Proof.
  intros F G v c H. eapply derivative_ext; [intro; apply dot_add |].
  apply (derivative_value _ _ _ _ (derivative_add _ _ _ _ _ (F v c H) (G v c H))). bilinear. ring.
Qed.
Lemma vector_derivative_negate E x f a : vector_derivative E x f a -> vector_derivative E x (fun y => - f y)%V (- a)%V.
Proof.
  intros F v c H. eapply derivative_ext; [intro; apply dot_opp |].
  apply (derivative_value _ _ _ _ (derivative_negate _ _ _ (F v c H))). bilinear. ring.
Qed.
Lemma vector_derivative_multiply E x f a g b : derivative f x a -> vector_derivative E x g b ->
  vector_derivative E x (fun y => f y * g y)%V (a * g x + f x * b)%V.
Proof.
  intros F G v c H. eapply derivative_ext; [intro; apply dot_scale |].
  apply (derivative_value _ _ _ _ (derivative_multiply _ _ _ _ _ F (G v c H))). bilinear. ring.
Qed.
Lemma derivative_dot E x f a g b : vector_derivative E x f a -> vector_derivative E x g b ->
  derivative (fun y => dot (f y) (g y)) x (dot a (g x) + dot (f x) b).
Proof.
  intros F G. apply F. intro w. eapply derivative_ext; [intro; apply dot_comm |].
  apply (derivative_value _ _ _ _ (G _ vzero (fun u => derivative_value _ _ _ _ (derivative_constant x (dot u w))
    (eq_sym (eq_trans (dot_comm E _ _) (dot_zero E u)))))).
  rewrite (dot_comm E _ vzero), dot_zero, Rplus_0_r. apply dot_comm.
Qed.
