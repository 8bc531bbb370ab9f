(** The standard basis is orthonormal. *)
Definition with_basis (E : InnerProductSpace) (e others : positive -> E) i := match i with xO k => e k | _ => others i end.
Lemma orthonormal n i j : dot (basis n i) (basis n j) = IZR (delta (Z.of_nat n) i j).
Proof.
  unfold delta. induction n; [now rewrite Bool.andb_comm |]. cbn [basis].
  destruct (Z.eqb_spec (Z.pos i) (Z.of_nat (S n))), (Z.eqb_spec (Z.pos j) (Z.of_nat (S n)));
    cbn [euclidean extend dot fst snd]; rewrite ?IHn, ?(dot_comm _ _ vzero), ?dot_zero;
    destruct (Pos.eqb_spec i j), (Z.leb_spec (Z.pos i) (Z.of_nat (S n))); try lia; cbn [andb]; try ring;
    destruct (Z.leb_spec (Z.pos i) (Z.of_nat n)); (lia || ring).
Qed.
Strategy expand [with_basis] 200 [basis euclidean].

(** Parseval's identity. *)
Fixpoint squares (c : positive -> R) n :=
  match n with O => 0 | S k => squares c k + c (Pos.of_succ_nat k) * c (Pos.of_succ_nat k) end.
Lemma squares_ext c d n : (forall i, (Z.pos i <= Z.of_nat n)%Z -> c i = d i) -> squares c n = squares d n.
Proof. induction n; intro H; [easy |]. cbn [squares]. rewrite IHn, H; [easy | lia | intros; apply H; lia]. Qed.
Lemma parseval n (v : euclidean n) : sqnorm v = squares (fun i => dot (basis n i) v) n.
Proof.
  induction n; [easy |]. cbn [squares basis]. rewrite Z.eqb_refl. cbn [euclidean extend dot fst snd].
  rewrite dot_zero, IHn, Rplus_comm. f_equal; [| ring]. apply squares_ext. intros i I.
  destruct (Z.eqb_spec (Z.pos i) (Z.of_nat (S n))); [lia | cbn [fst snd]; ring].
Qed.

(** A vector of Euclidean space is the sum of its coordinates times the basis vectors. *)
Fixpoint expansion (E : InnerProductSpace) (e : positive -> E) (v : E) n : E :=
  match n with O => vzero | S k => (expansion E e v k + dot (e (Pos.of_succ_nat k)) v * e (Pos.of_succ_nat k))%V end.
Lemma basis_expansion n (v : euclidean n) : v = expansion _ (basis n) v n.
Proof.
  assert (H : forall i k, dot (basis n i) (expansion _ (basis n) v k) =
    if ((Z.pos i <=? Z.of_nat k) && (Z.pos i <=? Z.of_nat n))%Z%bool then dot (basis n i) v else 0).
  { induction k; cbn [expansion]; [now rewrite dot_comm, dot_zero |]. bilinear. rewrite IHk, orthonormal. unfold delta.
    destruct (Pos.eqb_spec i (Pos.of_succ_nat k)) as [I |]; [rewrite <- I |].
    all: destruct (Z.leb_spec (Z.pos i) (Z.of_nat k)), (Z.leb_spec (Z.pos i) (Z.of_nat (S k))), (Z.pos i <=? Z.of_nat n)%Z;
      cbn [andb]; (lia || ring). }
  apply zero_distance_eq. rewrite parseval, (squares_ext _ (fun _ => 0)).
  - clear. induction n; cbn; [| rewrite IHn]; ring.
  - intros i I%Z.leb_le. bilinear. rewrite H, I. cbn [andb]. ring.
Qed.

(** The standard basis as the coordinates of Euclidean space. *)
Definition standard_coordinates (n : nat) : Coordinates (euclidean n).
Proof.
  refine (Build_Coordinates _ (Z.of_nat n) (fun i => basis n (Z.to_pos (i + 1))) (Zle_0_nat n) _ _).
  - abstract (intros; rewrite orthonormal; unfold delta; destruct (Pos.eqb_spec (Z.to_pos (i + 1)) (Z.to_pos (j + 1))),
      (Z.eqb_spec i j), (Z.leb_spec (Z.pos (Z.to_pos (i + 1))) (Z.of_nat n)); (lia || easy)).
  - abstract (intro v; rewrite parseval; generalize (basis n); intro e; unfold sum, big; rewrite Z.sub_0_r, Nat2Z.id;
      revert v e; generalize (euclidean n); intros E v e; induction n as [| n IH]; [easy |]; cbn [squares];
      rewrite <- IH; replace (Z.to_pos (0 + Z.of_nat n + 1)) with (Pos.of_succ_nat n) by lia; ring).
Defined.

(** An interpolant of the data has the value and the gradient of each sample. *)
Lemma sample_values E (data : list (Sample E)) f k : through data f ->
  match nth_error data k with Some s => f (sample_point s) = sample_value s /\ grad f (sample_point s) = sample_gradient s | None => True end.
Proof. revert k. induction data as [| s rest IH]; intros [| k] H; try exact I; [apply H | apply IH, H]. Qed.

(** A function has the subgradient of each repeated sample. *)
Lemma sample_subgradient E (data : list (Sample E)) f k : subgradients_at data f ->
  match nth_error data k with Some s => subgradient (sample_gradient s) f (sample_point s) | None => True end.
Proof. revert k. induction data as [| s rest IH]; intros [| k] H; try exact I; [apply H | apply IH, H]. Qed.

(** A statement about all vectors follows from its instances in coordinates. *)
Lemma all_vectors n (P : euclidean n -> Prop) : (forall v, P (expansion _ (basis n) v n)) -> forall v, P v.
Proof. intros H v. now rewrite basis_expansion. Qed.

(** A conditional is linear in the indicator of its condition, which may be replaced by an equivalent one. *)
Lemma ite_linear P a b : ite R P a b = ite R P 1 0 * (a + - b) + b.
Proof. unfold ite. destruct (decide P); ring. Qed.
Lemma vector_ite_linear (E : InnerProductSpace) P a b : ite E P a b = (ite R P 1%R 0%R * (a - b) + b)%V.
Proof. unfold ite. destruct (decide P); apply zero_distance_eq; bilinear; ring. Qed.
Lemma ite_transfer P P' Q Q' : opposite P P' -> opposite Q Q' -> (Q -> P) -> (Q' -> P') -> ite R P 1 0 = ite R Q 1 0.
Proof. unfold ite, opposite. destruct (decide P), (decide Q); tauto. Qed.

(** One entry of a lookup table. *)
Definition pick A (test : bool) (yes no : A) := if test then yes else no.

(** A natural index that is clipped at n lies between 0 and n. *)
Lemma clip_in_range n t : (0 <=? n)%Z = true -> (0 <= t)%Z -> (0 <= Z.min t n < n + 1)%Z.
Proof. intros N%Z.leb_le. lia. Qed.

(** Quantifiers over a range whose limits are numerals. *)
Lemma all_empty a b P : (b <=? a)%Z = true -> all_in a b P.
Proof. intros H%Z.leb_le t T. lia. Qed.
Lemma all_extend a b (P : Z -> Prop) : all_in a b P -> P b -> all_in a (b + 1) P.
Proof. intros H B t T. destruct (Z.eq_dec t b) as [-> |]; [easy | apply H; lia]. Qed.
Lemma any_intro a b (P : Z -> Prop) t : (a <=? t)%Z = true -> (t <? b)%Z = true -> P t -> any_in a b P.
Proof. intros A%Z.leb_le B%Z.ltb_lt H. now exists t. Qed.

(** Exact values of square roots, exponentials, logarithms and reciprocals. *)
Lemma sqrt_value x r : 0 <= r -> r * r = x -> sqrt x = r.
Proof. intros H <-. now apply sqrt_square. Qed.
Lemma exp_value x r : 0 < r -> ln r = x -> exp x = r.
Proof. intros H <-. now apply exp_ln. Qed.
Lemma exp_times x y z : x = y + z -> exp x = exp y * exp z.
Proof. intros ->. apply exp_plus. Qed.
Lemma exp_quotient x y z : x = y + - z -> exp x = exp y * / exp z.
Proof. intros ->. now rewrite exp_plus, exp_Ropp. Qed.
Lemma log_value x r : exp r = x -> ln x = r.
Proof. intros <-. apply ln_exp. Qed.
Lemma ln_times x y z : 0 < y -> 0 < z -> x = y * z -> ln x = ln y + ln z.
Proof. intros Y Z ->. now apply ln_mult. Qed.
Lemma ln_quotient x y z : 0 < x -> 0 < z -> x * z = y -> ln x = ln y + - ln z.
Proof. intros X Z <-. rewrite ln_mult by easy. ring. Qed.
Lemma inverse_value x r : r * x = 1 -> / x = r.
Proof.
  intro H. rewrite <- (Rmult_1_l (/ x)), <- H. field. intros ->. rewrite Rmult_0_r in H. now apply R1_neq_R0.
Qed.

(** Bounds on square roots. *)
Lemma sqrt_above x q : 0 <= q -> q * q <= x -> q <= sqrt x.
Proof. intros Q H. rewrite <- (sqrt_square q Q). now apply sqrt_le_1_alt. Qed.
Lemma sqrt_below x q : 0 <= q -> x <= q * q -> sqrt x <= q.
Proof. intros Q H. rewrite <- (sqrt_square q Q). now apply sqrt_le_1_alt. Qed.

(** Bounds on reciprocals. *)
Lemma inverse_above x q : x <> 0 -> q * x * x <= x -> q <= / x.
Proof.
  intros X H. apply (Rmult_le_reg_r (x * x)); [now apply Rsqr_pos_lt |].
  replace (/ x * (x * x)) with x by (now field). lra.
Qed.
Lemma inverse_below x q : x <> 0 -> x <= q * x * x -> / x <= q.
Proof.
  intros X H. apply (Rmult_le_reg_r (x * x)); [now apply Rsqr_pos_lt |].
  replace (/ x * (x * x)) with x by (now field). lra.
Qed.

(** Bounds on exponentials and logarithms, from a Taylor polynomial at a rational p. *)
Lemma exp_monotone x y : x <= y -> exp x <= exp y.
Proof. intros [H | ->]; [left; now apply exp_increasing | now right]. Qed.
Lemma exp_above k p x q : p <= x -> q <= taylor (S (2 * k)) p -> q <= exp x.
Proof. intros H%exp_monotone T. pose proof (exp_taylor k p). lra. Qed.
Lemma exp_below k p x q : x <= - p -> 0 < q -> 1 <= q * taylor (S (2 * k)) p -> exp x <= q.
Proof.
  intros H%exp_monotone Q T. apply (Rle_trans _ _ _ H), (Rmult_le_reg_r (exp p) _ _ (exp_pos p)).
  rewrite <- exp_plus, Rplus_opp_l, exp_0. pose proof (exp_taylor k p). nra.
Qed.
Lemma ln_above x q : exp q < x -> q <= ln x.
Proof. intro H. rewrite <- (ln_exp q). left. apply ln_increasing; [apply exp_pos | easy]. Qed.
Lemma ln_below x q : 0 < x -> x < exp q -> ln x <= q.
Proof. intros X H. rewrite <- (ln_exp q). left. now apply ln_increasing. Qed.

(** Sequences 0, ..., m - 1 exist that satisfy their recurrences, if each reads only earlier values. *)
Definition agree {X} m k t (W W' : Z -> Z -> X) :=
  forall j s, (0 <= j < m /\ (s < t \/ s = t /\ j < k))%Z -> W j s = W' j s.
Lemma row_in_range m k : (0 <=? k)%Z = true -> (k <? m)%Z = true -> (0 <= k < m)%Z.
Proof. now intros ?%Z.leb_le ?%Z.ltb_lt. Qed.
Lemma recursion X (x : X) m (F : (Z -> Z -> X) -> Z -> Z -> X) :
  all_in 0 m (fun k => forall W W' t, (0 <= t)%Z -> agree m k t W W' -> F W k t = F W' k t) ->
  (forall W, all_in 0 m (fun k => all_from 0 (fun t => W k t = F W k t)) -> False) -> False.
Proof.
  intros C N. pose (next W k t := if (0 <=? t)%Z then F W k t else x). pose (round n := Nat.iter n next (fun _ _ => x)).
  assert (Stable : forall n n' k t, (0 <= k < m)%Z -> (t * m + k < Z.of_nat n)%Z -> (t * m + k < Z.of_nat n')%Z ->
    round n k t = round n' k t).
  { assert (Early : forall n k t, (t < 0)%Z -> round n k t = x).
    { intros [] k t T; [easy |]. cbn. unfold next at 1. now destruct (Z.leb_spec 0 t); [lia |]. }
    induction n; intros n' k t K A B; (destruct (Z_lt_le_dec t 0) as [| T]; [now rewrite !Early |]); [nia |].
    destruct n'; [nia |]. change (next (round n) k t = next (round n') k t). unfold next.
    destruct (0 <=? t)%Z; [| easy]. apply (C k K _ _ t T). intros j s J. apply IHn; nia. }
  apply (N (fun k t => round (S (Z.to_nat (t * m + k))) k t)). intros k K t T.
  change (round (S ?n) k t) with (next (round n) k t). unfold next. destruct (Z.leb_spec 0 t); [| lia].
  apply (C k K _ _ t T). intros j s J. apply Stable; [easy | nia | lia].
Qed.

(** A tactic that proves that a recurrence reads only earlier values, under the enclosing ranges and conditions. *)
Lemma app_ext A B (f g : A -> B) a b : f = g -> a = b -> f a = g b.
Proof. now intros -> ->. Qed.
Lemma ite_ext A P Q a b c d : (P <-> Q) -> (P -> a = c) -> (~ P -> b = d) -> ite A P a b = ite A Q c d.
Proof. unfold ite. destruct (decide P), (decide Q); tauto. Qed.
Lemma and_ext P Q P' Q' : (P <-> P') -> (P -> Q <-> Q') -> P /\ Q <-> P' /\ Q'.
Proof. tauto. Qed.
Lemma or_ext P Q P' Q' : (P <-> P') -> (~ P -> Q <-> Q') -> P \/ Q <-> P' \/ Q'.
Proof. destruct (classic P); tauto. Qed.
Lemma all_ext a b a' b' P Q : a = a' -> b = b' -> all_in a b (fun t => P t <-> Q t) -> all_in a b P <-> all_in a' b' Q.
Proof. intros <- <- H. split; intros G t T; apply (H t T), G, T. Qed.
Lemma any_ext a b a' b' P Q : a = a' -> b = b' -> all_in a b (fun t => P t <-> Q t) -> any_in a b P <-> any_in a' b' Q.
Proof. intros <- <- H. split; intros (t & T & G); exists t; now split; [| apply (H t T)]. Qed.
Lemma big_range_ext A op (e : A) a b a' b' f g :
  a = a' -> b = b' -> all_in a b (fun t => f t = g t) -> big op e a b f = big op e a' b' g.
Proof. intros <- <-. apply big_ext. Qed.
Lemma extremum_range_ext A op (e : A) a b a' b' f g :
  a = a' -> b = b' -> all_in a b (fun t => f t = g t) -> extremum op e a b f = extremum op e a' b' g.
Proof. intros <- <-. apply extremum_ext. Qed.
Lemma forall_ext A (P Q : A -> Prop) : (forall x, P x <-> Q x) -> (forall x, P x) <-> (forall x, Q x).
Proof. firstorder. Qed.
Lemma exists_ext A (P Q : A -> Prop) : (forall x, P x <-> Q x) -> ex P <-> ex Q.
Proof. firstorder. Qed.
Lemma eq_ext (P Q : Prop) : P = Q -> P <-> Q.
Proof. now intros ->. Qed.
Ltac integers :=
  repeat match goal with
  | n := _ : Z |- _ => subst n
  | H : _ /\ _ |- _ => destruct H
  | H : _ \/ _ |- _ => destruct H
  | H : ~ (_ /\ _) |- _ => apply not_and_or in H
  | H : ~ (_ \/ _) |- _ => apply not_or_and in H
  | H : ~ ~ _ |- _ => apply NNPP in H
  | H : ~ _ < _ |- _ => apply Rnot_lt_le in H
  | H : ~ _ <= _ |- _ => apply Rnot_le_lt in H
  | H : ~ _ > _ |- _ => apply Rnot_gt_le in H
  | H : ~ _ >= _ |- _ => apply Rnot_ge_lt in H
  | H : _ >= _ |- _ => apply Rge_le in H
  | H : _ > _ |- _ => apply Rgt_lt in H
  | H : IZR _ < IZR _ |- _ => apply lt_IZR in H
  | H : IZR _ <= IZR _ |- _ => apply le_IZR in H
  | H : IZR _ = IZR _ |- _ => apply eq_IZR in H
  | H : IZR ?a <> IZR ?b |- _ => assert (a <> b) by congruence; clear H
  end; (lia || nia).
Ltac causal :=
  let W := fresh in let Agree := fresh in intros W ? ? ? Agree;
  cbv beta iota zeta delta [pick Z.eqb Pos.eqb];
  repeat lazymatch goal with
  | |- all_in _ _ _ => intros ? ?; cbv beta
  | |- _ -> _ => intro
  | |- ?x = ?x => reflexivity
  | |- ?P <-> ?P => reflexivity
  | |- W _ ?s = _ _ ?s => apply Agree; integers
  | |- W ?j ?s = ?V _ ?r => transitivity (V j s); [apply Agree; integers | apply (f_equal (V j))]
  | |- ite _ _ _ _ = _ => apply ite_ext
  | |- big _ _ _ _ _ = _ => apply big_range_ext
  | |- extremum _ _ _ _ _ = _ => apply extremum_range_ext
  | |- _ /\ _ <-> _ => apply and_ext
  | |- _ \/ _ <-> _ => apply or_ext
  | |- all_in _ _ _ <-> _ => apply all_ext
  | |- any_in _ _ _ <-> _ => apply any_ext
  | |- (forall _, _) <-> _ => apply forall_ext; intro
  | |- ex _ <-> _ => apply exists_ext; intro
  | |- _ <-> _ => apply eq_ext
  | |- (fun _ => _) = _ => apply functional_extensionality; intro
  | |- ?f ?a = ?g ?b => apply (app_ext _ _ f g a b)
  end.

(** A finitely generated cone has a nearest point, for any positive semidefinite bilinear form. *)
Inductive conic {E : InnerProductSpace} (l : list E) : E -> Prop :=
  | apex : conic l vzero
  | ray a c z : In a l -> 0 <= c -> conic l z -> conic l (c * a + z)%V.
Definition bilinear_form {E : InnerProductSpace} (B : E -> E -> R) :=
  (forall u v, B u v = B v u) /\ (forall v, 0 <= B v v) /\ (forall w, B vzero w = 0) /\
  forall c a z w, B (c * a + z)%V w = c * B a w + B z w.
Lemma conic_nearest (E : InnerProductSpace) (x : E) l : forall B, bilinear_form B ->
  {z | conic l z /\ (forall a, In a l -> B x a <= B z a) /\ B x z = B z z}.
Proof.
  induction l as [| a l IH]; intros B Form; pose proof Form as (Sym & Pos & Zero & Lin).
  { exists vzero. repeat split; [constructor | easy | now rewrite Sym, !Zero]. }
  assert (Lin' : forall c a z w, B w (c * a + z)%V = c * B w a + B w z) by (intros; now rewrite !(Sym w)).
  assert (More : forall z, conic l z -> conic (a :: l) z) by (induction 1; constructor; auto using in_cons).
  assert (Square : forall c u v, 0 <= c * c * B u u + 2 * c * B v u + B v v).
  { intros c u v. generalize (Pos (c * u + v)%V). rewrite Lin, !Lin', (Sym u v). lra. }
  destruct (IH B Form) as (y & Y & Ya & Yy). destruct (Rle_lt_dec (B x a) (B y a)) as [| Gap].
  { exists y. repeat split; auto. intros b [<- |]; auto. }
  assert (A : 0 < B a a).
  { destruct (Pos a) as [| Flat]; [easy |]. enough (Null : forall v, B v a = 0) by (rewrite !Null in Gap; lra).
    intro v. apply NNPP. intro N. generalize (Square (- (B v v + 1) / (2 * B v a)) a v). rewrite <- Flat.
    replace (2 * (- (B v v + 1) / (2 * B v a)) * B v a) with (- (B v v + 1)) by (now field). lra. }
  destruct (IH (fun u v => B u v - B u a * B v a / B a a)) as (z & Z & Za & Zz).
  { repeat split; intros;
      [rewrite (Sym u v) | generalize (Square (- B v a / B a a) a v) | rewrite !Zero | rewrite !Lin]; try lra.
    intro H. apply (Rle_trans _ _ _ H). right. field. lra. }
  pose (c := (B x a - B z a) / B a a). assert (C : c * B a a = B x a - B z a) by (unfold c; field; lra).
  assert (Zb : forall b, In b l -> B x b <= B (c * a + z)%V b).
  { intros b H%Za. rewrite Lin, (Sym a b). unfold c. lra. }
  assert (Zc : B x z = c * B z a + B z z) by (unfold c; lra). clearbody c.
  assert (Below : forall u w, (forall b, In b l -> B x b <= B u b) -> conic l w -> B x w <= B u w).
  { intros u w H. induction 1 as [| b d w I%H]; [rewrite !(Sym _ vzero), !Zero | rewrite !Lin']; nra. }
  assert (Last : B x (c * a + z)%V = B (c * a + z)%V (c * a + z)%V).
  { rewrite Lin, !Lin', (Sym a z), C, Zc. ring. }
  exists (c * a + z)%V.
  repeat split; [constructor; auto using in_eq | intros b [<- |]; [rewrite Lin; lra | auto] | easy].
  generalize (Below _ _ Ya Z) (Below _ _ Zb Y) (Square (-1) y (c * a + z)%V).
  rewrite <- Last, !Lin, Lin', (Sym a y), (Sym z y). nra.
Qed.

(** The convex hull of a list of points, with its projection. *)
Inductive inside {E : InnerProductSpace} (l : list E) : E -> Prop :=
  | vertex p : In p l -> inside l p
  | between x y s : inside l x -> inside l y -> 0 <= s <= 1 -> inside l ((1 - s) * x + s * y)%V.
Lemma halfspace (E : InnerProductSpace) l (n p u : E) :
  (forall q, In q l -> dot n (q - p) <= 0) -> inside l u -> dot n (u - p) <= 0.
Proof. intro H. induction 1 as [| x y s _ X _ Y]; [auto |]. revert X Y. bilinear. nra. Qed.
Lemma nearest (E : InnerProductSpace) (p : E) l x :
  {y | inside (p :: l) y /\ forall u, inside (p :: l) u -> dot (x - y) (u - y) <= 0}.
Proof.
  pose (P (u : extend E) := (snd u - fst u * x)%V). pose (lift (q : E) := (1, q) : extend E).
  destruct (conic_nearest (extend E) (lift x) (map lift (p :: l)) (fun u v => fst u * fst v + dot (P u) (P v)))
    as ([s v] & Cone & Points & Tight).
  { repeat split; intros.
    - now rewrite dot_comm, Rmult_comm.
    - apply Rplus_le_le_0_compat; [apply Rle_0_sqr | apply dot_nonneg].
    - generalize (P w). intro. unfold P. cbn. bilinear. rewrite dot_zero. ring.
    - generalize (P w). intro. unfold P. cbn. bilinear. ring. }
  assert (Mix : forall z, conic (map lift (p :: l)) z ->
    0 <= fst z /\ exists y, inside (p :: l) y /\ forall w, dot (snd z) w = fst z * dot y w).
  { induction 1 as [| a c z (q & <- & Q)%in_map_iff C _ (S & y & Y & H)]; cbn.
    - split; [lra |]. exists p. split; [apply vertex, in_eq | intro; rewrite dot_zero; ring].
    - split; [lra |]. destruct C as [C | <-]; [| exists y; split; [easy | intro; bilinear; rewrite H; ring]].
      assert (c / (c + fst z) * (c + fst z) = c) by (field; lra).
      exists ((1 - c / (c + fst z)) * y + c / (c + fst z) * q)%V.
      split; [apply between; [easy | now apply vertex | nra] | intro; bilinear; rewrite H; field; lra]. }
  exists (v / s)%V. destruct (Mix _ Cone) as (S & y & Y & H). cbn in S, H.
  assert (Lifted : forall q, In q (p :: l) -> 1 <= s + s * dot (y - x) (q - x)).
  { intros q Q%(in_map lift)%Points. revert Q. unfold P. cbn. bilinear. rewrite !H. lra. }
  destruct S as [S | <-]; [| generalize (Lifted p (in_eq _ _)); lra].
  replace (v / s)%V with y
    by (apply zero_distance_eq; bilinear; rewrite (dot_comm E y v), !H, (dot_comm E y v), H; field; lra).
  split; [easy |]. intro u. apply halfspace. intros q Q%Lifted.
  assert (Level : 1 = s + s * sqnorm (y - x)).
  { apply (Rmult_eq_reg_l s); [| lra]. revert Tight. unfold P. cbn. bilinear.
    rewrite !H, (dot_comm E x v), (dot_comm E y v), !H, (dot_comm E x y). lra. }
  apply (Rmult_le_reg_l s _ _ S). revert Q Level. bilinear. rewrite (dot_comm E x y). lra.
Qed.
Definition hull_vertices (E : InnerProductSpace) (l : list E) := hd vzero l :: tl l.
Definition hull (E : InnerProductSpace) (l : list E) : Domain E :=
  {| member := inside (hull_vertices E l); proj x := proj1_sig (nearest E (hd vzero l) (tl l) x) |}.
Lemma hull_closed E l : closed_convex (hull E l).
Proof. repeat split; [apply between | ..]; intro x; cbn; now destruct (nearest _ _ _ _) as (y & A & B). Qed.
Lemma each_in A (P : A -> Prop) l : each P l -> forall a, In a l -> P a.
Proof. induction l; [easy |]. intros [H G] b [<- |]; auto. Qed.
Lemma hull_vertex E l k : member (hull E l) (nth k (hull_vertices E l) (hd vzero l)).
Proof. apply vertex. destruct (nth_in_or_default k (hull_vertices E l) (hd vzero l)) as [| ->]; [easy | apply in_eq]. Qed.
Lemma hull_proj (E : InnerProductSpace) l (x p : E) : member (hull E l) p ->
  each (fun q => dot (x - p) (q - p) <= 0) (hull_vertices E l) -> proj (hull E l) x = p.
Proof.
  intros M H. destruct (hull_closed E l) as (_ & A & B). apply zero_distance_eq, Rle_antisym; [| apply dot_nonneg].
  generalize (B x p M) (halfspace E _ _ _ _ (each_in _ _ _ H) (A x)). generalize (proj (hull E l) x). intro.
  bilinear. lra.
Qed.
Lemma hull_member (E : InnerProductSpace) l (x : E) : proj (hull E l) x = x -> member (hull E l) x.
Proof. intros <-. apply hull_closed. Qed.
Lemma hull_outside (E : InnerProductSpace) l (x : E) : proj (hull E l) x <> x -> ~ member (hull E l) x.
Proof.
  intros N M%(proj2 (proj2 (hull_closed E l)) x). apply N. symmetry.
  apply zero_distance_eq, Rle_antisym; [easy | apply dot_nonneg].
Qed.
Lemma hull_diameter E l D :
  each (fun p => each (fun q => sqnorm (p - q) <= D ^ 2) (hull_vertices E l)) (hull_vertices E l) -> diameter (hull E l) D.
Proof.
  assert (Ball : forall c x : E, (forall p, In p (hull_vertices E l) -> sqnorm (c - p) <= D ^ 2) ->
    inside (hull_vertices E l) x -> sqnorm (x - c) <= D ^ 2).
  { intros c x H. induction 1 as [p P%H | x y s _ X _ Y S]; [revert P; bilinear; lra |].
    assert (N : 0 <= s * (1 - s) * sqnorm (x - y)) by (apply Rmult_le_pos; [nra | apply dot_nonneg]).
    apply (Rmult_le_compat_l (1 - s)) in X; [| lra]. apply (Rmult_le_compat_l s) in Y; [| lra].
    revert X Y N. bilinear. lra. }
  intros H x y X Y. apply Ball; [| easy]. intros p P. apply Ball; [| easy].
  exact (each_in _ _ _ (each_in _ _ _ H p P)).
Qed.

(** A point is in a hull if and only if it is a convex combination of its points. *)
Fixpoint exists_weights n (P : list R -> Prop) : Prop :=
  match n with O => P nil | S k => exists w, exists_weights k (fun rest => P (w :: rest)) end.
Definition fold_first {A} (op : A -> A -> A) zero (l : list A) := fold_left op (tl l) (hd zero l).
Fixpoint scale_each {E : InnerProductSpace} (ws : list R) (l : list E) : list E :=
  match ws, l with w :: ws, p :: l => (w * p)%V :: scale_each ws l | _, _ => nil end.
Definition is_mixture (E : InnerProductSpace) l (x : E) := exists_weights (length l) (fun ws =>
  fold_right (fun w rest => w >= 0 /\ rest) (fold_first Rplus 0 ws = 1 /\ x = fold_first vadd vzero (scale_each ws l)) ws).
Lemma exists_weights_iff n : forall P, exists_weights n P <-> exists ws, length ws = n /\ P ws.
Proof.
  induction n; intro P; cbn; split.
  - now exists nil.
  - now intros ([] & ? & ?).
  - intros (w & (ws & <- & H)%IHn). now exists (w :: ws).
  - intros ([| w ws] & L & H); [easy |]. apply eq_add_S in L. exists w. apply IHn. now exists ws.
Qed.
Lemma fold_first_sum A (op : A -> A -> A) zero (h : A -> R) l : h zero = 0 -> (forall a b, h (op a b) = h a + h b) ->
  h (fold_first op zero l) = list_sum_by h l.
Proof.
  intros Z H. destruct l as [| a l]; [easy |]. unfold fold_first, list_sum_by. cbn. revert a.
  induction l; intro b; cbn; [| rewrite IHl, H]; ring.
Qed.
Lemma is_mixture_iff (E : InnerProductSpace) l (x : E) : is_mixture E l x <-> exists ws, length ws = length l /\
  each (fun w => w >= 0) ws /\ list_sum_by (fun w => w) ws = 1 /\
  forall u, dot x u = list_sum_by (fun v => dot v u) (scale_each ws l).
Proof.
  assert (Split : forall (Q : Prop) ws, fold_right (fun w rest => w >= 0 /\ rest) Q ws <-> each (fun w => w >= 0) ws /\ Q).
  { unfold each. induction ws; cbn; tauto. }
  assert (Dot := fun k u => fold_first_sum E vadd vzero (fun v => dot v u) k (dot_zero E u) (fun a b => dot_add E a b u)).
  unfold is_mixture. rewrite exists_weights_iff. split; intros (ws & L & H); exists ws; (split; [easy |]); revert H;
    rewrite Split, (fold_first_sum R Rplus 0 (fun w => w)) by easy; intros (A & B & C); repeat split; try easy.
  - intro u. now rewrite <- Dot, C.
  - apply zero_distance_eq. now rewrite dot_add, dot_opp, C, Dot, Rplus_opp_r.
Qed.
Lemma hull_mixture E l x : is_mixture E (hull_vertices E l) x -> member (hull E l) x.
Proof.
  intros (ws & L & A & B & C)%is_mixture_iff. cbn [member hull]. set (k := hull_vertices E l) in *.
  enough (0 <= list_sum_by (fun w => w) ws /\ exists y, inside k y /\
    forall u, list_sum_by (fun v => dot v u) (scale_each ws k) = list_sum_by (fun w => w) ws * dot y u) as (_ & y & Y & H).
  { replace x with y; [easy |]. apply zero_distance_eq. rewrite dot_add, dot_opp, C, H, B. ring. }
  assert (V : forall p, In p k -> inside k p) by apply vertex. assert (First := V _ (in_eq _ _)). revert V First L A.
  generalize (between k). generalize (inside k). clear. intros P Mix V First. revert V. generalize k. clear k. unfold list_sum_by.
  induction ws as [| w ws IH]; intros [| p k] V L A; try discriminate L; cbn.
  - split; [lra |]. eexists. split; [eassumption | intro; ring].
  - destruct A as [W A], (IH k (fun q Q => V q (in_cons _ _ _ Q)) (eq_add_S _ _ L) A) as (S & y & Y & H).
    set (s := fold_right _ 0 ws) in *. split; [lra |].
    destruct W as [W | ->]; [| exists y; split; [easy | intro; bilinear; rewrite H; ring]].
    assert (w / (w + s) * (w + s) = w) by (field; lra). exists ((1 - w / (w + s)) * y + w / (w + s) * p)%V.
    split; [apply Mix; [easy | apply V, in_eq | nra] | intro; bilinear; rewrite H; field; lra].
Qed.
Lemma hull_no_mixture E l x Q : opposite (is_mixture E (hull_vertices E l) x) Q -> Q -> ~ member (hull E l) x.
Proof.
  intros O N M. refine (opposite_elim _ _ O _ N). clear O N. apply is_mixture_iff. cbn [member hull] in M. revert M.
  generalize (hull_vertices E l). clear. intro l.
  pose (spans (l : list E) s (h : E -> R) := exists ws, length ws = length l /\ each (fun w => w >= 0) ws /\
    list_sum_by (fun w => w) ws = s /\ forall u, h u = list_sum_by (fun v => dot v u) (scale_each ws l)).
  assert (Cons : forall p k w s h s' h', w >= 0 -> spans k s h -> s' = w + s -> (forall u, h' u = w * dot p u + h u) ->
    spans (p :: k) s' h').
  { intros p k w s h s' h' W (ws & L & A & <- & C) -> H. exists (w :: ws). repeat split; [cbn; congruence | easy.. |].
    intro u. now rewrite H, C, <- dot_scale. }
  assert (Zero : forall k, spans k 0 (fun _ => 0)).
  { induction k; [now exists nil | apply (Cons _ _ 0 _ _ _ _ (Rge_refl 0) IHk); intros; ring]. }
  assert (Mix : forall a b, a >= 0 -> b >= 0 -> forall k s h s' h', spans k s h -> spans k s' h' ->
    spans k (a * s + b * s') (fun u => a * h u + b * h' u)).
  { intros a b A B. induction k as [| p k IH];
      intros s h s' h' ([| v vs] & L & V & <- & H) ([| w ws] & L' & W & <- & H'); try discriminate.
    - exists nil. repeat split; [| intro; rewrite H, H']; cbn; ring.
    - apply eq_add_S in L, L'. destruct V as [V Vs], W as [W Ws].
      eapply (Cons _ _ (a * v + b * w)); [nra | apply IH; [exists vs | exists ws]; easy | |].
      + unfold list_sum_by. cbn. ring.
      + intro. rewrite H, H'. unfold list_sum_by. cbn. bilinear. ring. }
  induction 1 as [p P | x y s _ X _ Y S].
  - change (spans l 1 (dot p)). induction l as [| q l IH]; [easy |]. destruct P as [-> | P%IH].
    + apply (Cons _ _ 1 _ _ _ _ ltac:(lra) (Zero l)); intros; ring.
    + apply (Cons _ _ 0 _ _ _ _ (Rge_refl 0) P); intros; ring.
  - destruct (Mix (1 - s) s ltac:(lra) ltac:(lra) l _ _ _ _ X Y) as (ws & L & A & B & C). exists ws.
    repeat split; [easy.. | lra | intro; rewrite <- C; now bilinear].
Qed.

(** The filtered space of a witness has n + 1 outcomes. The digits of an outcome's code, from the least
    significant, are its path. *)
Fixpoint finite (n : nat) : Type := match n with O => unit | S k => option (finite k) end.
Fixpoint nth_outcome (n i : nat) : finite n :=
  match n with O => tt | S k => match i with O => None | S j => Some (nth_outcome k j) end end.
Fixpoint outcome_index (n : nat) : finite n -> Z :=
  match n with O => fun _ => 0%Z | S k => fun w => match w with None => 0%Z | Some v => Z.succ (outcome_index k v) end end.
Fixpoint list_outcomes (n : nat) : list (finite n) :=
  match n with O => tt :: nil | S k => None :: map Some (list_outcomes k) end.
Lemma list_outcomes_complete n w : In w (list_outcomes n).
Proof. induction n; destruct w; cbn; auto using in_map. Qed.
Lemma prefix_refines radix s t a b : (s <= t -> a mod Z.pos radix ^ Z.max 0 t = b mod Z.pos radix ^ Z.max 0 t ->
  a mod Z.pos radix ^ Z.max 0 s = b mod Z.pos radix ^ Z.max 0 s)%Z.
Proof.
  intros T H. assert (D : (Z.pos radix ^ Z.max 0 s | Z.pos radix ^ Z.max 0 t)%Z).
  { exists (Z.pos radix ^ (Z.max 0 t - Z.max 0 s))%Z. rewrite <- Z.pow_add_r by lia. f_equal. lia. }
  assert (M := fun x => Znumtheory.Zmod_div_mod _ _ x (Z.pow_pos_nonneg (Z.pos radix) _ eq_refl (Z.le_max_l 0 s))
    (Z.pow_pos_nonneg (Z.pos radix) _ eq_refl (Z.le_max_l 0 t)) D).
  now rewrite (M a), (M b), H.
Qed.
Definition path_space (n : nat) (weights : list Z) (radix : positive) (codes : list Z) : FilteredSpace.
Proof.
  pose (entry l w := nth (Z.to_nat (outcome_index n w)) l 0%Z).
  refine (Build_FilteredSpace (finite n) (list_outcomes n) (nth_outcome n 0)
    (fun w => IZR (Z.pos (Z.to_pos (entry weights w))))
    (fun t w => entry codes w mod Z.pos radix ^ Z.max 0 t)%Z (list_outcomes_complete n) _ _ _).
  - abstract (intro; now apply IZR_lt).
  - abstract (intros; now rewrite Z.max_l, !Z.mod_1_r).
  - intros s t v w. apply prefix_refines.
Defined.

(** Quantifiers over the outcomes of a witness. *)
Lemma all_outcomes (P : FilteredSpace) (Q : P -> Prop) : each Q (outcomes P) -> forall w, Q w.
Proof. intros H w. apply (each_in _ _ _ H), outcomes_complete. Qed.

(** In dimension 1, a hull is the interval between two of its points. *)
Section Interval.
Notation c := (dot (basis 1 1)).
Variables (l : list (euclidean 1)) (low high x : euclidean 1).
Context (Low : member (hull _ l) low) (High : member (hull _ l) high)
  (Bounds : each (fun q => c low <= c q /\ c q <= c high) (hull_vertices _ l)).
Lemma line_dot (u v : euclidean 1) : dot u v = c u * c v.
Proof. cbn. ring. Qed.
Lemma interval_bounds y : member (hull _ l) y -> c low <= c y /\ c y <= c high.
Proof. induction 1 as [p P | u v s _ U _ V S]; [exact (each_in _ _ _ Bounds p P) | bilinear; nra]. Qed.
Lemma interval_between y : c y >= c low /\ c y <= c high -> member (hull _ l) y.
Proof.
  intros [A B]. assert (exists s, 0 <= s <= 1 /\ c y = (1 - s) * c low + s * c high) as (s & S & H).
  { destruct (Req_dec (c low) (c high)); [exists 0; lra |]. pose (s := (c y - c low) / (c high - c low)).
    assert (s * (c high - c low) = c y - c low) by (unfold s; field; lra). exists s. nra. }
  replace y with ((1 - s) * low + s * high)%V; [now apply between |].
  apply zero_distance_eq. rewrite line_dot. bilinear. rewrite H. ring.
Qed.
Lemma interval_member : c x >= c low /\ c x <= c high -> member (hull _ l) x.
Proof using Low High Bounds. apply interval_between. Qed.
Lemma interval_outside : c x < c low \/ c x > c high -> ~ member (hull _ l) x.
Proof using Low High Bounds. intros H M%interval_bounds. lra. Qed.
Lemma interval_proj : proj (hull _ l) x = (Rmin (Rmax (c x) (c low)) (c high) * basis 1 1)%V.
Proof.
  pose proof (interval_bounds _ Low). assert (U : c (basis 1 1) = 1) by (cbn; ring).
  assert (M : forall y, member (hull _ l) y -> dot (x - Rmin (Rmax (c x) (c low)) (c high) * basis 1 1)
    (y - Rmin (Rmax (c x) (c low)) (c high) * basis 1 1) <= 0).
  { intros y Y%interval_bounds. rewrite line_dot. bilinear. rewrite U. unfold Rmin, Rmax. repeat destruct (Rle_dec _ _); nra. }
  apply hull_proj.
  - apply interval_between. bilinear. rewrite U. unfold Rmin, Rmax. repeat destruct (Rle_dec _ _); lra.
  - assert (V : forall q, In q (hull_vertices _ l) -> member (hull _ l) q) by apply vertex. revert V.
    generalize (hull_vertices _ l). intro k. induction k; intro V; [easy | split; auto using in_eq, in_cons].
Qed.
End Interval.
