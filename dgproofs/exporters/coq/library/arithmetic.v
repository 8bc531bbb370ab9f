(** Bilinearity and definiteness of the inner product. *)
Lemma dot_zero E w : @dot E vzero w = 0.
Proof. apply (Rplus_eq_reg_l (dot vzero w)). now rewrite <- dot_add, vadd_zero, Rplus_0_r. Qed.
Lemma dot_opp E v w : @dot E (- v) w = - dot v w.
Proof. apply (Rplus_eq_reg_l (dot v w)). now rewrite <- dot_add, vadd_opp, dot_zero, Rplus_opp_r. Qed.
Lemma zero_distance_eq (E : InnerProductSpace) (u v : E) : sqnorm (u - v) = 0 -> u = v.
Proof.
  intros H%dot_definite.
  now rewrite <- (vadd_zero E v), <- H, (vadd_comm E u), vadd_assoc, vadd_opp, vadd_comm, vadd_zero.
Qed.

(** Polynomials with rational coefficients, in integers, reals and inner products of two vectors. *)
Inductive atom := Integer (i : positive) | Real (i : positive) | Pair (i j : positive).
Inductive poly := Const (q : Q) | Horner (a : poly) (x : atom) (b : poly).
Definition order x y :=
  match x, y with
  | Integer i, Integer j | Real i, Real j => (i ?= j)%positive
  | Pair i k, Pair j l => match (i ?= j)%positive with Eq => (k ?= l)%positive | c => c end
  | Integer _, _ | Real _, Pair _ _ => Lt
  | _, _ => Gt
  end.
Definition null p := match p with Const (Qmake Z0 _) => true | _ => false end.
Definition horner a x b := if null a then b else Horner a x b.
Definition monomial x := Horner (Const 1) x (Const 0).
Definition qadd (p q : Q) : Q :=
  let '(_, (a, b)) := Pos.ggcd (Qden p) (Qden q) in (Qnum p * Z.pos b + Qnum q * Z.pos a) # (Qden p * b).
Fixpoint padd p := fix inner q :=
  match p, q with
  | Const c, Const d => if null p then q else if null q then p else Const (qadd c d)
  | Const _, Horner c y d => Horner c y (inner d)
  | Horner a x b, Const _ => Horner a x (padd b q)
  | Horner a x b, Horner c y d =>
    match order x y with
    | Eq => horner (padd a c) x (padd b d) | Lt => Horner a x (padd b q) | Gt => Horner c y (inner d)
    end
  end.
Fixpoint pmul p := fix inner q :=
  match p, q with
  | Const c, Const d => Const (c * d)
  | Const _, Horner c y d => horner (inner c) y (inner d)
  | Horner a x b, Const _ => horner (pmul a q) x (pmul b q)
  | Horner a x b, Horner c y d =>
    match order x y with
    | Eq => horner (padd (pmul a q) (pmul b c)) x (pmul b d)
    | Lt => horner (pmul a q) x (pmul b q)
    | Gt => horner (inner c) y (inner d)
    end
  end.
Fixpoint ppow p n := match n with O => Const 1 | S k => pmul p (ppow p k) end.
Fixpoint divide x p :=
  match p with
  | Const _ => (Const 0, p)
  | Horner a y b =>
    match order x y with
    | Eq => (a, b)
    | Lt => (Const 0, p)
    | Gt => (let '(a1, a0) := divide x a in let '(b1, b0) := divide x b in (horner a1 y b1, horner a0 y b0))
    end
  end.
Fixpoint clear_inverse fuel x d p :=
  let '(a, b) := divide x p in
  match fuel with O => p | S k => if null a then p else clear_inverse k x d (padd a (pmul b d)) end.
Fixpoint clear_root fuel x r p :=
  let '(a, b) := divide x p in let '(a1, a0) := divide x a in
  match fuel with
  | O => p
  | S k => if null a1 then p else clear_root k x r (padd (pmul a1 r) (padd (pmul a0 (monomial x)) b))
  end.

Lemma order_ok x y : order x y = Eq -> x = y.
Proof.
  destruct x as [i | i | i k], y as [j | j | j l]; try discriminate; cbn.
  1-2: now intros ->%Pos.compare_eq.
  destruct (Pos.compare_spec i j) as [-> | |]; try discriminate. now intros ->%Pos.compare_eq.
Qed.
Lemma qadd_ok p q : Q2R (qadd p q) = Q2R p + Q2R q.
Proof.
  rewrite <- Q2R_plus. apply Qeq_eqR. unfold qadd, Qeq. generalize (Pos.ggcd_correct_divisors (Qden p) (Qden q)).
  destruct (Pos.ggcd _ _) as (g & a & b). cbn [Qnum Qden Qplus]. intros [-> ->]. rewrite !Pos2Z.inj_mul. ring.
Qed.

Section Polynomials.
Variable at_ : atom -> R.
Fixpoint peval p := match p with Const q => Q2R q | Horner a x b => peval a * at_ x + peval b end.
Lemma null_ok p : null p = true -> peval p = 0.
Proof. destruct p as [[[] d] |]; try discriminate. intros _. apply Rmult_0_l. Qed.
Lemma integer_const_ok n : peval (Const (n # 1)) = IZR n.
Proof. cbn. unfold Q2R. cbn. now rewrite Rinv_1, Rmult_1_r. Qed.
Lemma horner_ok a x b : peval (horner a x b) = peval a * at_ x + peval b.
Proof. unfold horner. destruct (null a) eqn:H; [rewrite (null_ok _ H); ring | easy]. Qed.
Lemma monomial_ok x : peval (monomial x) = at_ x.
Proof. change (peval (Const 1) * at_ x + peval (Const 0) = at_ x). rewrite !integer_const_ok. ring. Qed.
Lemma padd_ok p : forall q, peval (padd p q) = peval p + peval q.
Proof.
  induction p as [c | a A x b B]; induction q as [d | c' C y d D]; cbn [padd] in *.
  - destruct (null (Const c)) eqn:H; [now rewrite (null_ok _ H), Rplus_0_l |].
    destruct (null (Const d)) eqn:G; [now rewrite (null_ok _ G), Rplus_0_r | apply qadd_ok].
  - cbn [peval] in *. rewrite D. ring.
  - cbn [peval]. rewrite B. symmetry. apply Rplus_assoc.
  - destruct (order x y) eqn:H; [apply order_ok in H as <-; rewrite horner_ok, A, B | |]; cbn [peval] in *;
      rewrite ?D, ?B; cbn [peval]; ring.
Qed.
Lemma pmul_ok p : forall q, peval (pmul p q) = peval p * peval q.
Proof.
  induction p as [c | a A x b B]; induction q as [d | c' C y d D]; cbn [pmul] in *.
  - apply Q2R_mult.
  - rewrite horner_ok, C, D. cbn. ring.
  - rewrite horner_ok, A, B. cbn. ring.
  - destruct (order x y) eqn:H; rewrite horner_ok;
      [apply order_ok in H as <-; rewrite padd_ok, A, !B | rewrite A, B | rewrite C, D]; cbn; ring.
Qed.
Lemma ppow_ok p n : peval (ppow p n) = peval p ^ n.
Proof. induction n; [apply integer_const_ok | cbn; now rewrite pmul_ok, IHn]. Qed.
Lemma divide_ok x p : peval p = peval (fst (divide x p)) * at_ x + peval (snd (divide x p)).
Proof.
  assert (Z : forall q, peval q = peval (Const 0) * at_ x + peval q) by (intro; rewrite integer_const_ok; ring).
  induction p as [c | a A y b B]; cbn [divide]; [apply Z |].
  destruct (order x y) eqn:H; [now apply order_ok in H as <- | apply Z |].
  destruct (divide x a), (divide x b). cbn [fst snd peval] in *. rewrite !horner_ok, A, B. ring.
Qed.
Lemma clear_inverse_ok x d n : at_ x * peval d = 1 -> forall p, peval (clear_inverse n x d p) = 0 -> peval p = 0.
Proof.
  intro H. induction n; intro p; cbn; generalize (divide_ok x p); destruct (divide x p) as [a b]; [easy |].
  destruct (null a); [easy |]. intros -> G%IHn. rewrite padd_ok, pmul_ok in G. cbn.
  rewrite <- (Rmult_0_l (at_ x)), <- G, <- (Rmult_1_r (peval b)), <- H at 1. ring.
Qed.
Lemma clear_root_ok x r n : at_ x * at_ x = peval r -> forall p, peval (clear_root n x r p) = peval p.
Proof.
  intro H. induction n; intro p; cbn [clear_root]; generalize (divide_ok x p); destruct (divide x p) as [a b];
    generalize (divide_ok x a); destruct (divide x a) as [a1 a0]; [easy |].
  destruct (null a1); [easy |]. cbn [fst snd]. intros -> ->.
  rewrite IHn, !padd_ok, !pmul_ok, monomial_ok, <- H. ring.
Qed.
End Polynomials.

(** A checker for the arithmetic steps, and the proof that it is sound. A step is an identity, a list of
    comparisons between constants, or a sum of non-negative parts, one of them positive, that expands to zero. *)
Inductive zterm := ZNum (n : Z) | ZAtom (i : positive) | ZAdd (a b : zterm) | ZMul (a b : zterm) | ZOpp (a : zterm)
  | ZPow (a : zterm) (n : Z).
Inductive rterm := Num (n : Z) (d : positive) | Recip (n : Z) (d : positive) | Atom (i : positive) | Cast (a : zterm)
  | Add (a b : rterm) | Mul (a b : rterm) | Opp (a : rterm) | Pow (a : rterm) (n : Z) | Dot (u v : vterm)
with vterm := VZero | VAtom (i : positive) | VAdd (u v : vterm) | VOpp (v : vterm) | Scale (a : rterm) (v : vterm).
Inductive sos := Square (n d : positive) (a : rterm) | VSquare (n d : positive) (v : vterm) | More (s t : sos).
Inductive part := Weight (n d : positive) | Squares (s : sos)
  | IsLe (a b : rterm) | IsLt (a b : rterm) | IsGe (a b : rterm) | IsGt (a b : rterm) | IsNe (a b : rterm)
  | IsEq (a b times : rterm) | VIsNe (u v : vterm) | VIsEq (u v times : vterm) | Times (p q : part) | Plus (p q : part).
Inductive test := Always | Both (s t : test)
  | TestLe (a b : rterm) | TestLt (a b : rterm) | TestGe (a b : rterm) | TestGt (a b : rterm).
Inductive step := Absurd (p : part) | Equal (a b : rterm) | Passes (t : test)
  | Alias (x : atom) (a : rterm) (rest : step) | VAlias (i : positive) (v : vterm) (rest : step)
  | Inverse (x : atom) (d : rterm) (rest : step) | Root (x : atom) (r : rterm) (rest : step)
  | Frame (n : Z) (rest : step).
Inductive tree (A : Type) := Leaf | Node (x : A) (left right : tree A).
Fixpoint get A (default : A) (t : tree A) (i : positive) : A :=
  match t with
  | Leaf _ => default
  | Node _ x l r => match i with xH => x | xO k => get A default l k | xI k => get A default r k end
  end.

Definition linear := list (positive * poly).
Fixpoint insert (e : positive * poly) (l : linear) : linear :=
  match l with
  | nil => e :: nil
  | f :: rest => if (fst e =? fst f)%positive then (fst e, padd (snd e) (snd f)) :: rest else f :: insert e rest
  end.
Definition scale p : linear -> linear := map (fun e => (fst e, pmul p (snd e))).
Definition weighted (f : positive -> poly) : linear -> poly :=
  fold_right (fun e => padd (pmul (snd e) (f (fst e)))) (Const 0).
Definition delta n i j : Z := if ((i =? j)%positive && (Z.pos i <=? n)%Z)%bool then 1%Z else 0%Z.

Section NormalForms.
Variables (leaf : atom -> poly) (vleaf : positive -> linear).
Fixpoint znormal a :=
  match a with
  | ZNum n => Const (n # 1) | ZAtom i => leaf (Integer i) | ZOpp a => pmul (Const (-1)) (znormal a)
  | ZAdd a b => padd (znormal a) (znormal b) | ZMul a b => pmul (znormal a) (znormal b)
  | ZPow a n => ppow (znormal a) (Z.to_nat n)
  end.
Definition product i j := leaf (if (i <=? j)%positive then Pair i j else Pair j i).
Fixpoint normal a :=
  match a with
  | Num n d => Const (n # d) | Recip n d => Const (/ (n # d)) | Atom i => leaf (Real i) | Cast a => znormal a
  | Add a b => padd (normal a) (normal b) | Mul a b => pmul (normal a) (normal b)
  | Opp a => pmul (Const (-1)) (normal a) | Pow a n => ppow (normal a) (Z.to_nat n)
  | Dot u v => let l := vnormal v in weighted (fun i => weighted (product i) l) (vnormal u)
  end
with vnormal v : linear :=
  match v with
  | VZero => nil | VAtom i => vleaf i | VAdd u v => fold_right insert (vnormal u) (vnormal v)
  | VOpp v => scale (Const (-1)) (vnormal v) | Scale a v => scale (normal a) (vnormal v)
  end.
Definition excess a b := match normal (Add a (Opp b)) with Const q => Qnum q | _ => (-1)%Z end.
Fixpoint passes t :=
  match t with
  | Always => true | Both s t => andb (passes s) (passes t)
  | TestLe b a | TestGe a b => (0 <=? excess a b)%Z | TestLt b a | TestGt a b => (0 <? excess a b)%Z
  end.
End NormalForms.

Fixpoint squared s :=
  match s with
  | Square n d a => Mul (Num (Z.pos n) d) (Mul a a) | VSquare n d v => Mul (Num (Z.pos n) d) (Dot v v)
  | More s t => Add (squared s) (squared t)
  end.
Fixpoint total p :=
  match p with
  | Weight n d => Num (Z.pos n) d | Squares s => squared s
  | IsLe b a | IsLt b a | IsGe a b | IsGt a b => Add a (Opp b)
  | IsNe a b => Mul (Add a (Opp b)) (Add a (Opp b)) | IsEq a b c => Mul (Add a (Opp b)) c
  | VIsNe u v => Dot (VAdd u (VOpp v)) (VAdd u (VOpp v)) | VIsEq u v w => Dot (VAdd u (VOpp v)) w
  | Times p q => Mul (total p) (total q) | Plus p q => Add (total p) (total q)
  end.
Fixpoint strict p :=
  match p with
  | Weight _ _ | IsLt _ _ | IsGt _ _ | IsNe _ _ | VIsNe _ _ => true
  | Times p q => andb (strict p) (strict q) | Plus p q => orb (strict p) (strict q) | _ => false
  end.
Definition fuel := 1000%nat.
Fixpoint run leaf vleaf (finish : poly -> poly) s :=
  match s with
  | Absurd p => andb (strict p) (null (finish (normal leaf vleaf (total p))))
  | Equal a b => null (finish (normal leaf vleaf (Add a (Opp b))))
  | Passes t => passes leaf vleaf t
  | Alias x a s =>
    let p := normal leaf vleaf a in run (fun y => match order x y with Eq => p | _ => leaf y end) vleaf finish s
  | VAlias i v s =>
    let l := vnormal leaf vleaf v in run leaf (fun j => if (i =? j)%positive then l else vleaf j) finish s
  | Inverse x d s => run leaf vleaf (fun p => clear_inverse fuel x (normal leaf vleaf d) (finish p)) s
  | Root x r s => run leaf vleaf (fun p => clear_root fuel x (normal leaf vleaf r) (finish p)) s
  | Frame n s =>
    run (fun y => match y with Pair (xO i) (xO j) => Const (delta n i j # 1) | _ => leaf y end) vleaf finish s
  end.
Definition check := run monomial (fun i => (i, Const 1) :: nil) (fun p => p).

Lemma zpow_cast x n : IZR (zpow x n) = rpow (IZR x) n.
Proof. unfold rpow. now rewrite pow_IZR, ZifyInst.of_nat_to_nat_eq. Qed.

Section Meaning.
Variables (E : InnerProductSpace) (integers : positive -> Z) (reals : positive -> R) (vectors : positive -> E).
Definition literal n d := match d with xH => IZR n | _ => IZR n / IZR (Z.pos d) end.
Definition valuation x :=
  match x with Integer i => IZR (integers i) | Real i => reals i | Pair i j => dot (vectors i) (vectors j) end.
Fixpoint zeval a : Z :=
  match a with
  | ZNum n => n | ZAtom i => integers i | ZAdd a b => zeval a + zeval b | ZMul a b => zeval a * zeval b
  | ZOpp a => - zeval a | ZPow a n => zpow (zeval a) n
  end.
Fixpoint reval a : R :=
  match a with
  | Num n d => literal n d | Recip n d => / literal n d | Atom i => reals i | Cast a => IZR (zeval a)
  | Add a b => reval a + reval b | Mul a b => reval a * reval b | Opp a => - reval a | Pow a n => rpow (reval a) n
  | Dot u v => dot (veval u) (veval v)
  end
with veval v : E :=
  match v with
  | VZero => vzero | VAtom i => vectors i | VAdd u v => veval u + veval v | VOpp v => - veval v
  | Scale a v => reval a * veval v
  end%V.
Fixpoint assuming p (rest : Prop) : Prop :=
  match p with
  | IsLe a b => reval a <= reval b -> rest | IsLt a b => reval a < reval b -> rest
  | IsGe a b => reval a >= reval b -> rest | IsGt a b => reval a > reval b -> rest
  | IsNe a b => reval a <> reval b -> rest | IsEq a b _ => reval a = reval b -> rest
  | VIsNe u v => veval u <> veval v -> rest | VIsEq u v _ => veval u = veval v -> rest
  | Times p q | Plus p q => assuming p (assuming q rest) | _ => rest
  end.
Fixpoint tested t : Prop :=
  match t with
  | Always => True | Both s t => tested s /\ tested t
  | TestLe a b => reval a <= reval b | TestLt a b => reval a < reval b
  | TestGe a b => reval a >= reval b | TestGt a b => reval a > reval b
  end.
Fixpoint meaning s : Prop :=
  match s with
  | Absurd p => assuming p False
  | Equal a b => reval a = reval b
  | Passes t => tested t
  | Alias x a s => valuation x = reval a -> meaning s
  | VAlias i v s => vectors i = veval v -> meaning s
  | Inverse x d s => valuation x * reval d = 1 -> meaning s
  | Root x r s => valuation x * valuation x = reval r -> meaning s
  | Frame n s => (forall i j, dot (vectors (xO i)) (vectors (xO j)) = IZR (delta n i j)) -> meaning s
  end.

Notation poly_value := (peval valuation).
Definition spans (l : linear) (v : E) :=
  forall w, fold_right (fun e => Rplus (poly_value (snd e) * dot (vectors (fst e)) w)) 0 l = dot v w.
Lemma literal_ok n d : Q2R (n # d) = literal n d.
Proof. destruct d; try reflexivity. apply (integer_const_ok valuation). Qed.
Lemma minus_ok p : poly_value (pmul (Const (-1)) p) = - poly_value p.
Proof. rewrite pmul_ok, integer_const_ok. ring. Qed.
Lemma weighted_ok f l v w : spans l v -> (forall i, poly_value (f i) = dot (vectors i) w) -> poly_value (weighted f l) = dot v w.
Proof.
  intros H F. rewrite <- H. clear H. induction l; [apply integer_const_ok |].
  cbn [weighted fold_right]. rewrite padd_ok, pmul_ok, F. now f_equal.
Qed.
Lemma scale_ok p l v u : spans l v -> (forall w, dot u w = poly_value p * dot v w) -> spans (scale p l) u.
Proof.
  intros H U w. rewrite U, <- H. clear H U. induction l; [symmetry; apply Rmult_0_r |].
  cbn [scale map fold_right fst snd]. fold (scale p). rewrite IHl, pmul_ok. ring.
Qed.
Lemma insert_ok k l u v : spans k u -> spans l v -> spans (fold_right insert k l) (u + v)%V.
Proof.
  intros K L w. rewrite dot_add, <- K, <- L. clear K L. induction l as [| e l IH]; cbn; [now rewrite Rplus_0_r |].
  rewrite <- Rplus_assoc, (Rplus_comm _ (_ * _)), Rplus_assoc, <- IH. clear IH.
  induction (fold_right insert k l) as [| f m IH]; [easy |]. cbn [insert].
  destruct (Pos.eqb_spec (fst e) (fst f)) as [H |]; cbn; [rewrite padd_ok, H | rewrite IH]; ring.
Qed.

Section Soundness.
Variables (leaf : atom -> poly) (vleaf : positive -> linear).
Context (leaf_ok : forall x, poly_value (leaf x) = valuation x) (vleaf_ok : forall i, spans (vleaf i) (vectors i)).
Lemma znormal_ok a : poly_value (znormal leaf a) = IZR (zeval a).
Proof.
  induction a; cbn [znormal zeval].
  - apply integer_const_ok.
  - apply leaf_ok.
  - now rewrite padd_ok, plus_IZR, IHa1, IHa2.
  - now rewrite pmul_ok, mult_IZR, IHa1, IHa2.
  - now rewrite minus_ok, opp_IZR, IHa.
  - now rewrite ppow_ok, zpow_cast, IHa.
Qed.
Fixpoint normal_ok a : poly_value (normal leaf vleaf a) = reval a
with vnormal_ok v : spans (vnormal leaf vleaf v) (veval v).
Proof.
  - destruct a as [n d | n d | i | a | a b | a b | a | a n | u v].
    + apply literal_ok.
    + change (Q2R (/ (n # d)) = / literal n d). rewrite <- literal_ok. destruct n; try now apply Q2R_inv.
      unfold Q2R. cbn. now rewrite !Rmult_0_l, Rinv_0.
    + apply leaf_ok.
    + apply znormal_ok.
    + exact (eq_trans (padd_ok _ _ _) (f_equal2 Rplus (normal_ok a) (normal_ok b))).
    + exact (eq_trans (pmul_ok _ _ _) (f_equal2 Rmult (normal_ok a) (normal_ok b))).
    + exact (eq_trans (minus_ok _) (f_equal Ropp (normal_ok a))).
    + exact (eq_trans (ppow_ok _ _ _) (f_equal (fun x => rpow x n) (normal_ok a))).
    + apply (weighted_ok _ _ _ _ (vnormal_ok u)). intro i. rewrite dot_comm.
      apply (weighted_ok _ _ _ _ (vnormal_ok v)). intro j. unfold product. rewrite leaf_ok.
      destruct (i <=? j)%positive; [apply dot_comm | easy].
  - destruct v as [| i | u v | v | a v].
    + intro. symmetry. apply dot_zero.
    + apply vleaf_ok.
    + exact (insert_ok _ _ _ _ (vnormal_ok u) (vnormal_ok v)).
    + apply (scale_ok _ _ _ _ (vnormal_ok v)). intro w. rewrite integer_const_ok.
      transitivity (- dot (veval v) w); [apply dot_opp | ring].
    + apply (scale_ok _ _ _ _ (vnormal_ok v)). intro. etransitivity; [apply dot_scale |].
      exact (f_equal (fun x => x * _) (eq_sym (normal_ok a))).
Qed.
Lemma excess_ok a b : (0 <= excess leaf vleaf a b)%Z ->
  exists d, reval a - reval b = IZR (excess leaf vleaf a b) / IZR (Z.pos d).
Proof.
  unfold excess. generalize (normal_ok (Add a (Opp b))).
  destruct (normal _ _ _) as [[n d] |]; [now exists d | now intros _ []].
Qed.
Lemma passes_ok t : passes leaf vleaf t = true -> tested t.
Proof.
  assert (Weak : forall a b, (0 <=? excess leaf vleaf a b)%Z = true -> reval a >= reval b).
  { intros a b H%Z.leb_le. apply Rminus_ge, Rle_ge. destruct (excess_ok a b H) as [d ->].
    apply Rle_mult_inv_pos; [now apply IZR_le | now apply IZR_lt]. }
  assert (Strict : forall a b, (0 <? excess leaf vleaf a b)%Z = true -> reval a > reval b).
  { intros a b H%Z.ltb_lt. apply Rminus_gt. destruct (excess_ok a b (Z.lt_le_incl _ _ H)) as [d ->].
    now apply Rdiv_lt_0_compat; apply IZR_lt. }
  induction t; cbn [passes tested]; [easy | intros []%andb_prop; auto | intro; now apply Rge_le, Weak
    | apply Strict | apply Weak | apply Strict].
Qed.
End Soundness.

Definition signed (b : bool) x := if b then 0 < x else 0 <= x.
Lemma weight_ok n d : 0 < literal (Z.pos n) d.
Proof. rewrite <- literal_ok. now apply Rdiv_lt_0_compat; apply IZR_lt. Qed.
Lemma squared_ok s : 0 <= reval (squared s).
Proof.
  induction s; [apply Rmult_le_pos, Rle_0_sqr | apply Rmult_le_pos, dot_nonneg | now apply Rplus_le_le_0_compat];
    left; apply weight_ok.
Qed.
Lemma assuming_ok p : forall rest : Prop, (signed (strict p) (reval (total p)) -> rest) -> assuming p rest.
Proof.
  induction p; intros rest H; cbn [assuming]; try (intro G; apply H); try apply H.
  - apply weight_ok.
  - apply squared_ok.
  - now apply Rge_le, Rge_minus, Rle_ge.
  - now apply Rgt_minus.
  - now apply Rge_le, Rge_minus.
  - now apply Rgt_minus.
  - now apply Rsqr_pos_lt, Rminus_eq_contra.
  - change (0 <= (reval a + - reval b) * reval times). rewrite G, Rplus_opp_r, Rmult_0_l. apply Rle_refl.
  - destruct (dot_nonneg E (veval u - veval v)%V) as [| Z]; [easy |]. now destruct G; apply zero_distance_eq.
  - change (0 <= dot (veval u - veval v) (veval times)). rewrite G, vadd_opp, dot_zero. apply Rle_refl.
  - apply IHp1. intro A. apply IHp2. intro B. apply H. cbn [strict].
    destruct (strict p1), (strict p2); [now apply Rmult_lt_0_compat | ..]; apply Rmult_le_pos; auto using Rlt_le.
  - apply IHp1. intro A. apply IHp2. intro B. apply H. cbn [strict].
    destruct (strict p1), (strict p2); [apply Rplus_lt_0_compat | apply Rplus_lt_le_0_compat
      | apply Rplus_le_lt_0_compat | apply Rplus_le_le_0_compat]; assumption.
Qed.

Lemma run_ok s : forall leaf vleaf finish,
  (forall x, poly_value (leaf x) = valuation x) -> (forall i, spans (vleaf i) (vectors i)) ->
  (forall p, poly_value (finish p) = 0 -> poly_value p = 0) -> run leaf vleaf finish s = true -> meaning s.
Proof.
  induction s; intros leaf vleaf finish L V F; cbn [run meaning]; pose proof (normal_ok _ _ L V) as N.
  - intros [S H%(null_ok valuation)%F]%andb_prop. apply assuming_ok. rewrite S, <- N, H. apply Rlt_irrefl.
  - intros H%(null_ok valuation)%F. rewrite N in H. now apply Rminus_diag_uniq.
  - now apply passes_ok.
  - intros H G. refine (IHs _ _ _ _ V F H). intro y.
    destruct (order x y) eqn:O; try apply L. apply order_ok in O as <-. now rewrite N.
  - intros H G. refine (IHs _ _ _ L _ F H). intro j.
    destruct (Pos.eqb_spec i j) as [<- |]; [rewrite G; now apply vnormal_ok | apply V].
  - intros H G. refine (IHs _ _ _ L V _ H). intros p P. apply F. revert P. apply clear_inverse_ok. now rewrite N.
  - intros H G. refine (IHs _ _ _ L V _ H). intro p. rewrite clear_root_ok; [apply F | now rewrite N].
  - intros H G. refine (IHs _ _ _ _ V F H). intros [| | [] []]; try apply L. rewrite integer_const_ok. symmetry. apply G.
Qed.
Lemma check_sound s : check s = true -> meaning s.
Proof.
  apply run_ok; [apply monomial_ok | | easy].
  intros i w. cbn [fold_right fst snd]. now rewrite integer_const_ok, Rmult_1_l, Rplus_0_r.
Qed.
End Meaning.
Strategy expand [meaning tested assuming valuation reval veval zeval literal get].
