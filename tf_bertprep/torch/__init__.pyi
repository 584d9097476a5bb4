from .collator import MaskingCollator as MaskingCollator
from .dataset import PretrainingDataset as PretrainingDataset
