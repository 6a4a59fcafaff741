//! What to write in place of the names that papers, SageMath and networkx use. It is advice in errors, and no verdict rests on it.

/// Names that mean the same, and our way to say it.
const SPELLINGS: &[(&str, &str)] = &[
    // Numbers
    (
        "sqrt",
        "`x^2 <= n` for x ≤ √n, as numbers are exact; `is_square(n)` tests for a square, and `isqrt(n)` rounds down",
    ),
    (
        "log ln log2 log10",
        "`2^k <= n` for k ≤ log₂ n, as numbers are exact; `len(digits(n, base: 2)) - 1` rounds down",
    ),
    ("phi φ ϕ euler_phi eulerphi", "`totient(n)`"),
    ("mu μ mobius möbius", "`moebius(n)`"),
    ("σ divisor_sigma", "`sigma(n, k)`"),
    ("tau τ number_of_divisors numdiv", "`sigma(n, 0)`"),
    ("omega ω", "`len(set(factors(n)))`, or `clique_number(g)` of a graph"),
    ("factor factorint", "`tally(factors(n))`"),
    ("prime_divisors prime_factors", "`set(factors(n))`"),
    ("prime_pi primepi", "`len(primes(n))`"),
    ("prime_range primerange", "`primes(n)`, which includes n"),
    (
        "next_prime nextprime",
        "`first(p for p in n + 1..2n + 2 where is_prime(p))`",
    ),
    ("is_squarefree", "`moebius(n) != 0`"),
    ("power_mod powmod", "`pow_mod(a, e, m)`"),
    ("prod", "`product(E for k in a..b)`"),
    ("choose comb binom", "`binomial(n, k)`"),
    ("fib", "`fibonacci(n)`"),
    ("catalan_number", "`catalan(n)`"),
    ("bell_number", "`bell(n)`"),
    ("stirling_number1", "`stirling1(n, k)`"),
    ("stirling_number2", "`stirling2(n, k)`"),
    ("number_of_partitions npartitions", "`partition_count(n)`"),
    ("cardinality", "`len(S)`"),
    // Polynomials and matrices
    ("var Symbol symbols polygen PolynomialRing", "`def q = symbol(\"q\")`"),
    ("subs", "`substitute(f, q, x)`"),
    ("diff", "`derivative(f, q)`"),
    ("coeff", "`coefficient(f, q^k)`"),
    ("deg", "`degree(f)` of a polynomial, or `degree(g, v)` in a graph"),
    ("expand", "the polynomial itself, which is always multiplied out"),
    ("taylor", "`series(f, g, n)`"),
    ("gaussian_binomial qbinomial", "`q_binomial(n, k, q)`"),
    ("cyclotomic_polynomial", "`cyclotomic(n, q)`"),
    ("q_int", "`sum(q^i for i in 0..n - 1)`"),
    ("det", "`determinant(A)`"),
    ("per", "`permanent(A)`"),
    ("charpoly", "`characteristic_polynomial(A, x)`"),
    ("tr trace", "`sum(A[i][i] for i in 1..len(A))`"),
    ("matrix Matrix", "a list of rows, `[[1, 2], [3, 4]]`"),
    ("matmul", "`matrix_product(A, B)`"),
    (
        "identity_matrix eye",
        "`[[if i = j then 1 else 0 for j in 1..n] for i in 1..n]`",
    ),
    (
        "eigenvalues spectrum",
        "`count_roots(characteristic_polynomial(A, x), lo, hi)`, as numbers are exact",
    ),
    // Permutations and partitions
    ("maj", "`major_index(p)`"),
    ("inv number_of_inversions", "`inversions(p)`, or `inverse(p)` for p⁻¹"),
    ("des number_of_descents", "`descents(p)`"),
    ("exc", "`excedances(p)`"),
    ("fix number_of_fixed_points", "`fixed_points(p)`"),
    ("cyc", "`len(cycles(p))`"),
    ("sgn sign signature", "`(-1)^inversions(p)`"),
    ("cycle_tuples to_cycles", "`cycles(p)`"),
    ("RSK robinson_schensted", "`rsk(p)`"),
    ("hook_lengths", "`hooks(shape)`"),
    (
        "Permutations permutations SymmetricGroup",
        "`perms(n)`, or `arrangements(L)` of a list",
    ),
    ("StandardTableaux standard_tableaux SYT", "`tableaux(shape)`"),
    ("DyckWords", "`dyck_paths(n)`"),
    ("PerfectMatchings", "`matchings(n)`"),
    ("SetPartitions", "`set_partitions(n)`"),
    ("Combinations combinations", "`subsets(S, k)`"),
    ("combinations_with_replacement", "`multisets(S, k)`"),
    // Graphs
    (
        "unlabeled_graphs nauty_geng geng graph_atlas_g",
        "`unlabelled_graphs(n)`",
    ),
    ("labeled_graphs", "`labelled_graphs(n)`"),
    ("connected_graphs", "`unlabelled_graphs(n, connected: true)`"),
    ("nonisomorphic_trees", "`trees(n)`"),
    ("Graph from_graph6_bytes", "`graph(n, edges)` or `graph6(\"…\")`"),
    ("CompleteGraph", "`complete_graph(n)`"),
    ("CycleGraph", "`cycle_graph(n)`"),
    ("PathGraph", "`path_graph(n)`"),
    (
        "CompleteBipartiteGraph complete_bipartite_graph",
        "`complete_bipartite(a, b)`",
    ),
    ("StarGraph star_graph", "`complete_bipartite(1, n)`"),
    ("PetersenGraph petersen_graph petersen", "`graph6(\"IheA@GUAo\")`"),
    ("order num_verts number_of_nodes", "`len(vertices(g))`"),
    (
        "size num_edges number_of_edges",
        "`len(edges(g))` of a graph, or `len(S)`",
    ),
    ("neighbors", "`neighbours(g, v)`"),
    ("has_edge", "`adjacent(g, u, v)`"),
    ("degree_sequence", "`reverse(sort(degrees(g)))`"),
    ("max_degree Delta Δ", "`max(degrees(g))`"),
    ("min_degree delta δ", "`min(degrees(g))`"),
    ("is_regular", "`len(set(degrees(g))) <= 1`"),
    ("is_tree", "`is_connected(g) and len(edges(g)) = len(vertices(g)) - 1`"),
    ("is_forest", "`girth(g) = infinity`"),
    ("is_triangle_free", "`not has_subgraph(g, complete_graph(3))`"),
    ("subgraph induced_subgraph", "`induced(g, S)`"),
    ("subgraph_search", "`has_subgraph(g, h)`"),
    ("connected_components", "`components(g)`"),
    ("distance_matrix distance_all_pairs", "`distances(g)`"),
    ("kirchhoff_matrix laplacian", "`laplacian_matrix(g)`"),
    ("chi χ", "`chromatic_number(g)`"),
    ("alpha α", "`independence_number(g)`"),
    ("vertex_connectivity node_connectivity kappa κ", "`connectivity(g)`"),
    ("spanning_trees_count number_of_spanning_trees", "`spanning_trees(g)`"),
    ("automorphism_group", "`automorphisms(g)`, which is its order"),
];

/// Each name, with what to write for it.
pub fn spellings() -> impl Iterator<Item = (&'static str, &'static str)> {
    SPELLINGS
        .iter()
        .flat_map(|&(names, ours)| names.split(' ').map(move |name| (name, ours)))
}

/// Advice for whoever has used a name that is not ours, if it is a known one.
pub fn spelling(name: &str) -> Option<String> {
    spellings()
        .find(|(known, _)| *known == name)
        .map(|(_, ours)| format!("for `{name}`, write {ours}"))
}
