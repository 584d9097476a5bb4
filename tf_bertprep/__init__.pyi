# The public names, each listed once. `__init__.py` reads this file, and imports each on first use.

from . import corpus as corpus
from . import huggingface as huggingface
from . import layers as layers
from . import numpy as numpy
from . import torch as torch
from . import words as words
from .corpus.open import Source as Source
from .corpus.prepare.preparing import prepare as prepare
from .corpus.reports.counting import count_batches as count_batches
from .learning.learner import learn_vocab as learn_vocab
from .learning.tf_text import bert_vocab_from_dataset as bert_vocab_from_dataset
from .ops.dataset import load_shards as load_shards
from .ops.dataset import pretraining_dataset as pretraining_dataset
from .ops.masking import mask as mask
from .ops.model_inputs import bert_preprocess as bert_preprocess
from .ops.model_inputs import bert_pretrain_preprocess as bert_pretrain_preprocess
from .ops.tf_text.basic_tokenizer import BasicTokenizer as BasicTokenizer
from .ops.tf_text.fast_tokenizers import FastBertTokenizer as FastBertTokenizer
from .ops.tf_text.fast_tokenizers import FastWordpieceTokenizer as FastWordpieceTokenizer
from .ops.tf_text.masking import MaskValuesChooser as MaskValuesChooser
from .ops.tf_text.masking import mask_language_model as mask_language_model
from .ops.tf_text.segments import combine_segments as combine_segments
from .ops.tf_text.segments import concatenate_segments as concatenate_segments
from .ops.tf_text.segments import pad_model_inputs as pad_model_inputs
from .ops.tf_text.selectors import FirstNItemSelector as FirstNItemSelector
from .ops.tf_text.selectors import LastNItemSelector as LastNItemSelector
from .ops.tf_text.selectors import NothingSelector as NothingSelector
from .ops.tf_text.selectors import RandomItemSelector as RandomItemSelector
from .ops.tf_text.splitters import Detokenizer as Detokenizer
from .ops.tf_text.splitters import Splitter as Splitter
from .ops.tf_text.splitters import SplitterWithOffsets as SplitterWithOffsets
from .ops.tf_text.splitters import Tokenizer as Tokenizer
from .ops.tf_text.splitters import TokenizerWithOffsets as TokenizerWithOffsets
from .ops.tf_text.tokenizers import BertTokenizer as BertTokenizer
from .ops.tf_text.tokenizers import WordpieceTokenizer as WordpieceTokenizer
from .ops.tf_text.trimmers import RoundRobinTrimmer as RoundRobinTrimmer
from .ops.tf_text.trimmers import ShrinkLongestTrimmer as ShrinkLongestTrimmer
from .ops.tf_text.trimmers import Trimmer as Trimmer
from .ops.tf_text.trimmers import WaterfallTrimmer as WaterfallTrimmer
from .ops.tokenizing import tokenize as tokenize
from .ops.tokenizing import tokenize_with_offsets as tokenize_with_offsets
from .serving.exporting import export as export
from .vocab import Vocab as Vocab

__version__: str
