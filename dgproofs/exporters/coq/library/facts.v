(** The named fact cocoercivity, from both Taylor bounds at y - s * w, where w = e - mu * d. *)
Lemma quadratic_sup_bound a gap w : 0 <= w -> 0 <= gap -> (a < 0 -> gap <= 0) ->
  (forall s, s * w - a * s * s * w / 2 <= gap) -> w / 2 <= a * gap.
Proof.
  intros W G N H. destruct (Rlt_le_dec 0 a) as [A | A].
  - replace (w / 2) with (a * (/ a * w - a * / a * / a * w / 2)) by (field; lra).
    apply Rmult_le_compat_l; [lra | apply H].
  - destruct W as [W | <-]; [| destruct A as [A%N | ->]; [replace gap with 0 |]; lra].
    specialize (H ((gap + 1) / w)). pose proof (Rle_0_sqr ((gap + 1) / w)) as S. unfold Rsqr in S.
    assert ((gap + 1) / w * w = gap + 1) by (field; lra).
    assert (0 <= - a * ((gap + 1) / w * ((gap + 1) / w) * w)) by (apply Rmult_le_pos; [| apply Rmult_le_pos]; lra).
    lra.
Qed.
Lemma cocoercivity E (f : Func E) mu L (x y : E) :
  let d := (y - x)%V in let e := (grad f y - grad f x)%V in
  ~ smooth f mu L \/
  (L - mu) * (f y - (f x + dot (grad f x) d)) >= sqnorm e / 2 + mu * L * sqnorm d / 2 - mu * dot e d.
Proof.
  intros d e. apply premise. intros [Lower Upper]. pose (w := (e - mu * d)%V).
  assert (W : sqnorm w = sqnorm e - 2 * mu * dot e d + mu * mu * sqnorm d).
  { unfold w. clearbody d e. bilinear. rewrite (dot_comm E d e). ring. }
  assert (V : sqnorm w = dot (grad f y) w - dot (grad f x) w - mu * dot d w).
  { unfold w at 1, e. clearbody w d. now bilinear. }
  enough (sqnorm w / 2 <= (L - mu) * (f y - (f x + dot (grad f x) d) - mu * sqnorm d / 2)) by lra.
  generalize (Lower x y) (Upper x y) (dot_nonneg E d). fold d. intros A B D.
  apply quadratic_sup_bound; [apply dot_nonneg | lra | nra |]. intro s.
  generalize (Lower x (- s * w + y)%V) (Upper y (- s * w + y)%V).
  rewrite <- !vadd_assoc, vadd_opp, vadd_zero. fold d. clearbody w d. clear - V.
  generalize (f (- s * w + y)%V). intro z. bilinear. rewrite (dot_comm E w d).
  apply (f_equal (Rmult s)) in V. lra.
Qed.

(** The named fact projection. *)
Lemma projection E (K : Domain E) (x u : E) : closed_convex K ->
  member K (proj K x) /\ (~ member K u \/ dot (x - proj K x) (u - proj K x) <= 0).
Proof. intros (_ & A & B). auto using premise. Qed.

(** The named fact convex-set. *)
Lemma convex_set E (K : Domain E) (x y : E) s : closed_convex K ->
  ~ member K x \/ ~ member K y \/ s < 0 \/ s > 1 \/ member K ((1 - s) * x + s * y).
Proof.
  intros [H _]. do 2 (apply premise; intro). do 2 (apply (or_of_implication _ _ _ (opposite_lt _ _)); intro).
  apply H; auto using Rge_le.
Qed.

(** The named fact square-root. *)
Lemma square_root x : x < 0 \/ sqrt x >= 0 /\ sqrt x ^ 2 = x.
Proof. apply (or_of_implication _ _ _ (opposite_lt _ _)). intros H%Rge_le. auto using Rle_ge, sqrt_pos, pow2_sqrt. Qed.

(** The named fact log-tangent. *)
Lemma log_tangent x y :
  x <= 0 \/ y <= 0 \/ y * (ln x - ln y) <= x - y /\ (x = y \/ y * (ln x - ln y) < x - y).
Proof.
  do 2 (apply (or_of_implication _ _ _ (opposite_le _ _)); intro). destruct (Req_dec x y) as [-> | N]; [lra |].
  enough (y * (1 + (ln x - ln y)) < x) by lra.
  replace x with (y * exp (ln x - ln y)) at 2 by (unfold Rminus; rewrite exp_plus, exp_Ropp, !exp_ln; [field |..]; lra).
  apply Rmult_lt_compat_l, exp_ineq1; [easy |]. intro. apply N, ln_inv; lra.
Qed.

(** The named fact log-product. *)
Lemma log_product x y : x <= 0 \/ y <= 0 \/ ln (x * y) = ln x + ln y.
Proof. do 2 (apply (or_of_implication _ _ _ (opposite_le _ _)); intro). now apply ln_mult. Qed.

(** The named fact exp-log. *)
Lemma exp_log x : exp x > 0 /\ ln (exp x) = x /\ (x <= 0 \/ exp (ln x) = x).
Proof. repeat split; [apply exp_pos | apply ln_exp | apply (or_of_implication _ _ _ (opposite_le _ _)), exp_ln]. Qed.

(** The named fact exp-taylor: exp (- x) times a Taylor polynomial of odd degree is largest at 0. *)
Fixpoint factorial (n : nat) : Z := match n with O => 1 | S k => Z.of_nat n * factorial k end.
Fixpoint taylor (n : nat) (x : R) : R := match n with O => 1 | S k => taylor k x + / IZR (factorial n) * x ^ n end.
Lemma factorial_pos n : 0 < IZR (factorial n).
Proof. apply IZR_lt. induction n; [easy | now apply Z.mul_pos_pos]. Qed.
Lemma taylor_derivative n x : derivable_pt_lim (taylor n) x (taylor n x - / IZR (factorial n) * x ^ n).
Proof.
  induction n.
  - replace (_ - _) with 0 by (cbn; field). apply derivable_pt_lim_const.
  - replace (_ - _) with (taylor n x - / IZR (factorial n) * x ^ n + / IZR (factorial (S n)) * (INR (S n) * x ^ n)).
    + apply (derivable_pt_lim_plus (taylor n) _ _ _ _ IHn), (derivable_pt_lim_scal (fun x => x ^ S n)).
      apply (derivable_pt_lim_pow x (S n)).
    + cbn [taylor factorial]. rewrite mult_IZR, <- INR_IZR_INZ. field.
      split; [apply Rgt_not_eq, factorial_pos | now apply not_0_INR].
Qed.
Lemma exp_taylor k x : exp x >= taylor (S (2 * k)) x.
Proof.
  set (n := S (2 * k)). pose (g x := exp (- x) * taylor n x).
  pose (h x := exp (- x) * / IZR (factorial n) * x ^ (2 * k)).
  assert (H : forall x, 0 <= h x).
  { intro. repeat apply Rmult_le_pos; [left; apply exp_pos | left; apply Rinv_0_lt_compat, factorial_pos |].
    rewrite pow_mult. apply pow_le, pow2_ge_0. }
  assert (D : forall x, derivable_pt_lim g x (- x * h x)).
  { intro y. replace (- y * h y) with
      (exp (- y) * - (1) * taylor n y + exp (- y) * (taylor n y - / IZR (factorial n) * (y * y ^ (2 * k))))
      by (unfold h; ring).
    apply (derivable_pt_lim_mult (fun x => exp (- x))), taylor_derivative.
    apply (derivable_pt_lim_comp Ropp exp), derivable_pt_lim_exp.
    apply (derivable_pt_lim_opp (fun x => x)), derivable_pt_lim_id. }
  assert (G : g 0 = 1).
  { unfold g. rewrite Ropp_0, exp_0, Rmult_1_l. generalize n. intro m. induction m as [| m IH]; [easy |].
    cbn [taylor pow]. rewrite IH. ring. }
  assert (B : g x <= 1).
  { destruct (Rtotal_order x 0) as [X | [-> | X]]; [| lra |];
      destruct (MVT_cor2 g _ _ _ X (fun c _ => D c)) as (c & A & C);
      assert (0 <= c * x * h c) by (apply Rmult_le_pos; [nra | apply H]); lra. }
  apply (Rmult_le_compat_l (exp x)) in B; [| left; apply exp_pos].
  unfold g in B. rewrite <- Rmult_assoc, <- exp_plus, Rplus_opp_r, exp_0 in B. lra.
Qed.

(** The named facts orthonormal and parseval. *)
Lemma coordinates_orthonormal E (B : Coordinates E) i j :
  IZR i < 0 \/ IZR i >= IZR (dimension B) \/ IZR j < 0 \/ IZR j >= IZR (dimension B) \/
  dot (basis_vector B i) (basis_vector B j) = IZR (ite Z (IZR i = IZR j) 1%Z 0%Z).
Proof.
  do 2 (apply (or_of_implication _ _ _ (opposite_lt _ _)); intros ?%Rge_le%le_IZR;
    apply (or_of_implication _ _ _ (opposite_flip _ _ (opposite_lt _ _))); intros ?%lt_IZR).
  rewrite basis_orthonormal by easy. unfold ite. destruct (decide _) as [?%eq_IZR |], (Z.eqb_spec i j); congruence.
Qed.
Lemma coordinates_parseval E (B : Coordinates E) v :
  IZR (dimension B) >= 0 /\ sum 0 (dimension B) (fun i => dot (basis_vector B i) v ^ 2) = sqnorm v.
Proof. split; [apply Rle_ge, IZR_le, dimension_nonneg | apply basis_parseval]. Qed.
