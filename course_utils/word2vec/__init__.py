"""A fast word2vec, for the last lesson and for the learner's own texts."""

from course_utils.word2vec.train import train_word2vec
from course_utils.word2vec.vectors import WordVectors

__all__ = ["WordVectors", "train_word2vec"]
