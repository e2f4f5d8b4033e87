"""The tunable numbers of question answering, with one frozen section for each stage."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class LinkConfig:
    """Weights, thresholds and candidate counts of the analyzer and the linker.

    The pretrained ranker reads the scores that these produce, so retrain it after changing a weight.
    """

    # Tokens
    light_word_weight: float = 0.25

    # Name lookup
    max_nodes_per_span: int = 20
    max_postings_per_word: int = 3000
    name_kind_scores: tuple[float, ...] = (1.0, 0.93, 0.85, 0.85, 0.6, 0.6, 0.6)  # indexed by NameKind
    plural_factor: float = 0.85
    typo_factor: float = 0.7
    # For a span that starts or ends with a stop word which the label lacks.
    stop_word_edge_factor: float = 0.85
    short_stop_word_edge_factor: float = 0.35
    min_name_rarity: float = 0.55
    min_acronym_rarity: float = 0.6
    max_corrected_word_count: int = 3
    max_corrections_per_word: int = 6
    likely_correction_count: int = 3
    max_partial_name_length: int = 6
    max_partial_match_count: int = 5
    partial_base_score: float = 0.3
    partial_coverage_weight: float = 0.35
    partial_last_word_bonus: float = 0.2
    partial_first_word_bonus: float = 0.05
    max_partial_score: float = 0.8

    # How much a token looks like part of a name
    digit_name_score: float = 0.4
    base_name_score: float = 0.1
    rarity_name_weight: float = 0.9
    min_name_token_weight: float = 0.2
    capital_name_bonus: float = 0.75
    min_name_mask_score: float = 0.85

    # Entity candidates
    max_candidates_per_span: int = 12
    max_candidate_count: int = 48
    max_mention_count: int = 12
    max_neighbours_per_relation: int = 60
    lexical_weight: float = 0.4
    connectivity_weight: float = 0.3
    relevance_weight: float = 0.2
    coherence_weight: float = 0.1
    popularity_weight: float = 0.025
    max_scored_popularity: float = 8
    prior_weight: float = 0.15
    prior_lexical_exponent: int = 4
    base_span_factor: float = 0.4
    mention_score_factor: float = 0.5
    max_mention_score: float = 2.5
    nested_factor: float = 0.55
    isolated_node_penalty: float = 0.15
    lexical_relevance_weight: float = 0.5
    semantic_relevance_weight: float = 0.7
    two_hop_connectivity: float = 0.5
    hub_popularity: float = 6  # a shared neighbour this popular connects nothing
    min_name_mention_score: float = 0.45
    extra_candidates_per_name: int = 2
    bound_popularity: float = 6
    bound_mention_score: float = 2
    min_linked_name_score: float = 0.6  # the mention score from which an uncapitalized span counts as a name

    # Personal names
    max_surname_match_count: int = 200
    given_name_sample_size: int = 8
    min_given_name_fraction: float = 0.5

    # Homonyms that other mentions single out
    max_connected_homonym_count: int = 3
    max_anchor_node_count: int = 3
    max_homonym_frontier_size: int = 5000

    # "A, B and C"
    max_coordination_count: int = 3
    min_conjunct_mention_score: float = 0.6
    same_type_bonus: float = 0.3

    # Classes
    max_class_mention_count: int = 7
    max_classes_per_span: int = 2
    max_classes_per_focus: int = 4
    common_class_count: int = 1000
    embedded_class_count: int = 400
    small_class_count: int = 50
    min_membership_fraction: float = 0.3  # of the largest membership relation, for another one to count
    dominant_class_fraction: float = 0.8
    dominant_class_cosine: float = 0.9
    min_class_lexical_score: float = 0.65
    plural_class_factor: float = 1.17
    head_word_strength: float = 0.68
    compound_strength: float = 0.85
    min_compound_cosine: float = 0.62
    similar_class_factor: float = 0.85
    min_class_cosine: float = 0.6
    min_class_cosine_in_small_schema: float = 0.42
    class_size_weight: float = 0.08
    class_strength_margin: float = 0.1
    min_certain_class_strength: float = 0.8

    # Demonyms
    popular_node_count: int = 3000
    embedded_location_count: int = 300
    min_demonym_cosine: float = 0.55
    demonym_popularity_weight: float = 0.02
    demonym_lexical_score: float = 0.75

    # A word that many entities' names contain
    max_name_family_size: int = 1000
    min_family_class_fraction: float = 0.9
    family_lexical_score: float = 0.8
    family_popularity: float = 4
    family_mention_score: float = 0.7
    family_relevance: float = 0.7
    family_score: float = 0.4

    # Relation names
    small_schema_property_count: int = 300  # in a larger schema, abbreviations match by chance
    alias_weight: float = 0.93
    inverse_name_weight: float = 0.85
    max_inverse_name_count: int = 12
    min_word_cosine: float = 0.42
    max_word_cosine: float = 0.85
    abbreviation_similarity: float = 0.8
    initials_similarity: float = 0.85
    stem_similarity: float = 0.95
    hint_similarity: float = 0.9
    hint_rank_penalty: float = 0.04
    min_relation_word_similarity: float = 0.9

    # Relation matches
    max_names_per_relation: int = 5
    min_relation_strength: float = 0.3
    min_association: float = 0.35
    association_factor: float = 0.7
    token_distance_penalty: float = 0.008
    repeated_token_factor: float = 0.6
    base_coverage_factor: float = 0.4
    strength_coverage_factor: float = 0.6

    # Templates
    user_template_weight: float = 2.0
    max_proposal_count: int = 3
    min_proposal_probability: float = 0.15
    pattern_smoothing: float = 0.5
    phrase_smoothing: float = 2
    phrase_mean_smoothing: float = 0.2


@dataclass(frozen=True, slots=True)
class SearchConfig:
    """The beam search. Scores are in the units of a candidate's `search_score`: about 1 for each word accounted for."""

    beam_widths: tuple[int, ...] = (7, 5, 4, 3, 2)  # for each round after the first
    max_per_topic: int = 4  # in one beam, so that one misreading cannot fill it
    max_per_coverage: int = 3
    first_hop_count: int = 6
    later_hop_count: int = 3
    max_seed_count: int = 12
    seed_margin: float = 1.5
    heuristic_weight: float = 0.6  # the expected score of each word that is still to be read
    beam_margin: float = 1.0  # a candidate whose estimated final score is this far behind stops growing
    lead_margin: float = 0.65  # and so does one that cannot come this near
    min_candidate_count: int = 10
    max_candidate_count: int = 34
    ranking_margin: float = 1.5  # candidates further behind the best are not ranked
    single_hop_count: int = 8  # kept however many words they leave over: a longer candidate may only be wordier
    step_cost: float = 0.25
    unnamed_hop_cost: float = 0.3  # of a further hop that no word asks for
    operand_start_cost: float = 1.0  # of starting from a name that is negated or compared with
    named_strength: float = 0.6  # the match strength from which the question names a relation
    measure_count: int = 3  # relations tried for each comparison or superlative
    min_support: float = 0.02  # of a measure, as a fraction of the subjects of another that the same words name
    large_set_size: int = 1500  # a larger set is narrowed before it is expanded


@dataclass(frozen=True, slots=True)
class DecisionConfig:
    abstention_threshold: float = 0.37  # below this confidence a question is declined
    min_denial_confidence: float = 0.5  # a less sure "no" is no better than chance, and has no supporting fact
    max_proposal_count: int = 20  # of the ranked candidates that are verified in turn
    max_verified_count: int = 3  # of one generator, before the next is tried
    max_partial_confidence: float = 0.7  # of an answer that ignores a modifier
    min_association: float = 0.3  # with a relation of the plan, for an uncovered word to count as explained


@dataclass(frozen=True, slots=True)
class Config:
    link: LinkConfig = LinkConfig()
    search: SearchConfig = SearchConfig()
    decision: DecisionConfig = DecisionConfig()


CONFIG = Config()
