from .api.answer import answer
from .api.audit import Audit, audit
from .api.cache import CacheContents, cache
from .api.check import check
from .api.demo import Demo, demo
from .api.download import download
from .api.draft import DraftedStep, draft
from .api.encode import PhotoFeatures, encode
from .api.eval import Evaluation, eval
from .api.explain import explain
from .api.place import place
from .api.questions import questions
from .api.read import read
from .api.study import study
from .api.train import Training, train
from .checking.findings import CheckSummary, Counterpart, Finding, PassedOver
from .errors import InputError, StepsightError
from .features.encoder import Encoder, Runtime
from .features.judge.settings import Judge
from .features.store import Features, Picture
from .guide import Guide, Photo, Step
from .mcp_server.server import mcp
from .models.base import AffinityModel, Evidence, Model, ModelOptions, Reading
from .models.puzzle import Instruction, Puzzle
from .models.trainable import Example, TrainableModel, TrainingConfig
from .placing.roll import Placement
from .question import Task
from .research.answering import Answer
from .research.building.dataset import SplitStatistics
from .research.evaluation import TaskScore
from .research.studies.tables import StudyTable
from .web.server import serve

__all__ = [
    "AffinityModel",
    "Answer",
    "Audit",
    "CacheContents",
    "CheckSummary",
    "Counterpart",
    "Demo",
    "DraftedStep",
    "Encoder",
    "Evaluation",
    "Evidence",
    "Example",
    "Features",
    "Finding",
    "Guide",
    "InputError",
    "Instruction",
    "Judge",
    "Model",
    "ModelOptions",
    "PassedOver",
    "Photo",
    "PhotoFeatures",
    "Picture",
    "Placement",
    "Puzzle",
    "Reading",
    "Runtime",
    "SplitStatistics",
    "Step",
    "StepsightError",
    "StudyTable",
    "Task",
    "TaskScore",
    "TrainableModel",
    "Training",
    "TrainingConfig",
    "answer",
    "audit",
    "cache",
    "check",
    "demo",
    "download",
    "draft",
    "encode",
    "eval",
    "explain",
    "mcp",
    "place",
    "questions",
    "read",
    "serve",
    "study",
    "train",
]
