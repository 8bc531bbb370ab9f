(** An implication as a clause, the form in which proofs use a fact. *)
Lemma premise (P Q : Prop) : (P -> Q) -> ~ P \/ Q.
Proof. apply imply_to_or. Qed.

(** A tactic that turns the leading members of a clause into hypotheses. *)
Ltac assume_premises :=
  repeat lazymatch goal with
  | |- ~ _ \/ _ => apply premise; intro
  | |- _ < _ \/ _ => apply (or_of_implication _ _ _ (opposite_lt _ _)); intro
  | |- _ > _ \/ _ => apply (or_of_implication _ _ _ (opposite_flip _ _ (opposite_le _ _))); intro
  | |- _ <= _ \/ _ => apply (or_of_implication _ _ _ (opposite_le _ _)); intro
  | |- _ >= _ \/ _ => apply (or_of_implication _ _ _ (opposite_flip _ _ (opposite_lt _ _))); intro
  end.

(** A tactic that proves an axiom of a class from the definition of the class. *)
Ltac class_fact := let H := fresh in apply premise; intro H; assume_premises; now apply H.

(** A tactic that expands inner products by bilinearity. *)
Lemma dot_add_r E u v w : @dot E w (u + v) = dot w u + dot w v.
Proof. now rewrite !(dot_comm E w), dot_add. Qed.
Lemma dot_opp_r E v w : @dot E w (- v) = - dot w v.
Proof. now rewrite !(dot_comm E w), dot_opp. Qed.
Lemma dot_scale_r E a v w : @dot E w (a * v) = a * dot w v.
Proof. now rewrite !(dot_comm E w), dot_scale. Qed.
Ltac bilinear := repeat first [rewrite !dot_add | rewrite !dot_add_r | rewrite !dot_opp | rewrite !dot_opp_r
  | rewrite !dot_scale | rewrite !dot_scale_r].

(** A tactic that proves each axiom of a class, at weaker parameters, from its axioms at the same points. *)
Ltac class_inclusion :=
  assume_premises; repeat match goal with H : _ /\ _ |- _ => destruct H end; repeat split;
  lazymatch goal with
  | |- forall (_ : vector _) (_ : vector _), _ =>
    let x := fresh "x" in let y := fresh "y" in intros x y;
    repeat match goal with H : forall (_ : vector _) (_ : vector _), _ |- _ =>
      generalize (H x y); clear H
    end
  | |- _ =>
    let x := fresh "x" in intro x; repeat match goal with H : forall _ : vector _, _ |- _ => generalize (H x); clear H end
  end;
  intros; repeat match goal with H : ?P -> _, G : ?P |- _ => specialize (H G) end;
  repeat match goal with |- context [dot ?v ?v] =>
    pose proof (dot_nonneg _ v); let s := fresh in set (s := dot v v) in *; clearbody s
  end; nra.
