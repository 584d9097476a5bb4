from .collator import MaskingCollator as MaskingCollator
from .dataset import PretrainingDataset as PretrainingDataset
from .trainer import trainer_inputs as trainer_inputs
