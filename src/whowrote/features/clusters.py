"""Word clusters: words that turn up in the same texts, found through the corpus's latent topics."""

import numpy as np

from whowrote.features.ngram_counts import Sparse

CLUSTERED_WORDS = 20_000
_TOPICS = 100
_WORDS_PER_CLUSTER = 25


def cluster_words(counts: Sparse, words: int) -> np.ndarray:
    """A cluster from 1 up for each column: k-means over the words' directions in a truncated SVD."""
    from scipy.sparse import csr_matrix
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd
    from threadpoolctl import threadpool_limits

    if words < 2 * _WORDS_PER_CLUSTER:
        return np.arange(1, words + 1, dtype=np.uint32)
    shape = (len(counts.offsets) - 1, words)
    matrix = csr_matrix((counts.counts.astype(np.float32), counts.columns, counts.offsets), shape)
    # On one thread the sums come in one order, so the clusters do not depend on the machine's cores.
    with threadpool_limits(1):
        weighted = TfidfTransformer(sublinear_tf=True).fit_transform(matrix)
        _, strengths, topics = randomized_svd(weighted, min(_TOPICS, *shape), n_iter=2, random_state=0)
        means = MiniBatchKMeans(words // _WORDS_PER_CLUSTER, init="random", n_init=1, random_state=0)
        return means.fit_predict(normalize(topics.T * np.sqrt(strengths))).astype(np.uint32) + 1
