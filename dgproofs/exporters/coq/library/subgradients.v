(** An inequality holds if it holds up to every small multiple of a constant. *)
Lemma le_in_limit a b c : (forall s, 0 < s < 1 -> a <= b + s * c) -> a <= b.
Proof.
  intro H. destruct (Rle_lt_dec a b) as [| G]; [easy |]. pose proof (H (/ 2) ltac:(lra)) as C.
  assert (S : (a - b) / (2 * c) * (2 * c) = a - b) by (field; lra). specialize (H ((a - b) / (2 * c)) ltac:(nra)). lra.
Qed.

(** The named fact subgradient-inequality, from convexity along the segment from x to y. *)
Lemma subgradient_inequality E (f : Func E) mu (g x y : E) :
  ~ convex f mu \/ ~ subgradient g f x \/ f y - (f x + dot g (y - x)) >= mu * sqnorm (y - x) / 2.
Proof.
  do 2 (apply premise; intro). apply Rle_ge, (le_in_limit _ _ (mu * sqnorm (y - x) / 2)). intros s S.
  pose (z := (s * (y - x) + x)%V). generalize (H z x) (H z y) (H0 z). generalize (f z) (grad f z). intros v h.
  unfold z. clear - S. bilinear. rewrite (dot_comm E x y). intros A B C.
  apply Rge_le, (Rmult_le_compat_l (1 - s)) in A; [| lra]. apply Rge_le, (Rmult_le_compat_l s) in B; [| lra].
  apply (Rmult_le_reg_l s); lra.
Qed.

(** The named fact gradient-subgradient. *)
Lemma gradient_subgradient E (f : Func E) mu (x : E) : ~ convex f mu \/ mu < 0 \/ subgradient (grad f x) f x.
Proof. assume_premises. intro y. generalize (H x y) (dot_nonneg E (y - x)%V). nra. Qed.

(** The named fact subgradient-introduction. *)
Lemma subgradient_introduction E (f : Func E) (g x : E) :
  (exists y : E, f y < f x + dot g (y - x)) \/ subgradient g f x.
Proof. apply or_comm, opposite_forall. intro. apply opposite_flip, opposite_lt. Qed.

(** The named fact subgradient-smooth. *)
Lemma subgradient_smooth E (f : Func E) mu L (g x : E) : ~ smooth f mu L \/ ~ subgradient g f x \/ g = grad f x.
Proof.
  assume_premises. apply zero_distance_eq, Rle_antisym; [| apply dot_nonneg]. set (w := (g - grad f x)%V).
  assert (W : sqnorm w = dot g w - dot (grad f x) w) by (unfold w at 1; clearbody w; now bilinear).
  apply (le_in_limit _ _ (L * sqnorm w / 2)). intros s S. generalize (proj2 H x (s * w + x)%V) (H0 (s * w + x)%V).
  rewrite <- vadd_assoc, vadd_opp, vadd_zero. clearbody w. generalize (f (s * w + x)%V). intro. bilinear. intros.
  apply (f_equal (Rmult s)) in W. apply (Rmult_le_reg_l s); lra.
Qed.

(** The named fact subgradient-lipschitz. *)
Lemma subgradient_lipschitz E (f : Func E) mu G (g x : E) :
  ~ convex f mu \/ mu < 0 \/ ~ lipschitz f G \/ ~ subgradient g f x \/ sqnorm g <= G ^ 2.
Proof.
  assume_premises. pose (y := (g + x)%V). destruct (gradient_subgradient E f mu y) as [| [| S]]; [easy | lra |].
  generalize (S x) (H1 y) (H2 y) (dot_nonneg E (grad f y - g)%V). generalize (f y) (grad f y). intros v h.
  unfold y. bilinear. rewrite (dot_comm E g h). lra.
Qed.

(** The named fact proximal. *)
Lemma proximal_fact E (X : Proximal E) (f : Func E) mu s (x : E) :
  ~ convex f mu \/ mu < 0 \/ s <= 0 \/ subgradient ((x - prox_of X f s x) / s) f (prox_of X f s x).
Proof. assume_premises. now apply (prox_optimal E X f mu). Qed.

(** The value of prox at a witness, by the monotonicity of subgradients. *)
Lemma prox_value E (X : Proximal E) (f : Func E) s (x p g : E) :
  convex f 0 -> s > 0 -> subgradient g f p -> x = (p + s * g)%V -> prox_of X f s x = p.
Proof.
  intros C S G H. generalize (prox_optimal E X f 0 s x C (Rge_refl 0) S p) (G (prox_of X f s x)).
  generalize (prox_of X f s x). intros q A B. apply zero_distance_eq, Rle_antisym; [| apply dot_nonneg].
  apply (Rmult_le_reg_l (/ s)); [now apply Rinv_0_lt_compat |].
  replace (dot g (q - p)) with (/ s * (s * dot g (q - p))) in B by (field; lra). revert A B. rewrite H. bilinear. lra.
Qed.
Lemma gradient_is_subgradient E (f : Func E) (g x : E) : convex f 0 -> g = grad f x -> subgradient g f x.
Proof. intros C ->. destruct (gradient_subgradient E f 0 x) as [| []]; [easy | lra | easy]. Qed.
Lemma subgradient_refutation E (f : Func E) (g x y : E) : f y < f x + dot g (y - x) -> ~ subgradient g f x.
Proof. intros H G. generalize (G y). lra. Qed.

(** A smooth function has no subgradient but its gradient. *)
Lemma subgradient_differs E (f : Func E) (g x : E) L : smooth f 0 L -> g <> grad f x -> ~ subgradient g f x.
Proof. now destruct (subgradient_smooth E f 0 L g x) as [| []]. Qed.
