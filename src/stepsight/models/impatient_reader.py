"""Impatient Reader (Hermann et al. 2015), as RecipeQA uses it: it reads the guide anew for each item of the question.

Shapes: B questions, C choices, S steps, I items of a question or of a choice, H hidden units.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stepsight.features.backbone import RESNET_50, Backbone
from stepsight.features.encoder import Array, unit
from stepsight.features.sentence import MINILM, SentenceEncoder
from stepsight.features.siglip import SIGLIP_2
from stepsight.features.store import Content, Features, Need
from stepsight.models.base import ModelOptions
from stepsight.models.baseline_space import BaselineSpace
from stepsight.models.guide_reader import GuideReader
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.models.recurrent import mlp, summarize
from stepsight.models.settings import added, require
from stepsight.models.trainable import Batch, Example, TrainableModel, TrainingConfig, hinge_loss, padded, vector_width
from stepsight.question import VISUAL_TASKS, Task


@dataclass(frozen=True, kw_only=True)
class ImpatientReaderConfig(TrainingConfig):
    multimodal: bool = False
    """In textual cloze, joins the mean vector of a step's photos to the step."""
    text_encoder: str = MINILM
    photo_encoder: str = RESNET_50
    shared_width: int = added(0)
    """Above 0, photos come from `shared_encoder`, and so does a second vector for each step, as in PRN."""
    shared_encoder: str = added(SIGLIP_2)
    screen_words: int = added(0)
    hidden: int = 256
    layers: int = 3
    dropout: float = 0.2
    margin: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, "at least 1", lambda value: value >= 1, "hidden", "layers")
        require(self, "below 1", lambda value: value < 1, "dropout")
        if self.shared_width:
            require(self, "false where shared_width is set", lambda value: not value, "multimodal")

    def unread(self) -> dict[str, str]:
        return {"photo_encoder": "shared_width=0"} if self.shared_width else {"shared_encoder": "shared_width"}


class ImpatientReader(TrainableModel):
    presets = {  # noqa: RUF012
        "paper": ImpatientReaderConfig(batch_size=32),
        "cpu": ImpatientReaderConfig(hidden=128, layers=1, batch_size=32, epochs=20),
    }
    config: ImpatientReaderConfig

    def __init__(self, config: ImpatientReaderConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        self.reads_step_photos = config.multimodal
        self._texts = SentenceEncoder(config.text_encoder, self.options.runtime)
        self._photos = Backbone(config.photo_encoder, self.options.runtime)
        hidden, reader = config.hidden, GuideReader(config.text_encoder, 0)
        given = (config.shared_encoder, self.options.runtime, config.shared_width, reader, config.screen_words)
        self.space = BaselineSpace(*given) if config.shared_width else None
        shared = self.space.whole_width if self.space else 0
        self._widths = text, photo = vector_width(self._texts), shared or vector_width(self._photos)
        if self.space:
            self.tasks = VISUAL_TASKS
        self.heading_in, self.photo_in = (mlp([n, 2 * hidden, hidden], config.dropout) for n in (text, photo))
        self.step_lstm = nn.LSTM(text + shared + hidden * config.multimodal, hidden, config.layers, batch_first=True)
        self.question_lstm = nn.LSTM(hidden, hidden, config.layers, batch_first=True)
        self.order_lstm = nn.LSTM(hidden, hidden, batch_first=True)
        self.a, self.b, self.c, self.d, self.e, self.f = (nn.Linear(hidden, hidden, bias=False) for _ in range(6))
        self.w = nn.Linear(hidden, 1, bias=False)

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        if self.space:
            return [*self.space.needs(puzzle.steps, puzzle.contents), *(self._need(s.words) for s in puzzle.steps)]
        pictures = (picture for step in puzzle.steps for picture in step.pictures)
        return map(self._need, [*puzzle.contents, *(step.words for step in puzzle.steps), *pictures])

    def initialize(self, examples: Sequence[Example], features: Features) -> None:
        if self.space:
            self.space.fit(examples, features)

    def collate(self, puzzles: Sequence[Puzzle], features: Features) -> Batch:
        """Items are rows of one table: the blank, then the batch's headings, then its photos."""

        def vector(content: Content) -> Array:
            if self.space and not isinstance(content, str):
                return self.space.picture(content, features)
            found = unit(features.get(*self._need(content))["vector"])
            return found * len(found) ** 0.5  # entries of about 1, as the layers' first weights expect

        def table(contents: Sequence[Content], width: int) -> Array:
            return np.array(list(map(vector, contents)), np.float32).reshape(-1, width)

        def album(step: Instruction) -> Array:
            return table(step.pictures, self._widths[1]).sum(0) / max(1, len(step.pictures))

        contents = dict.fromkeys(item for puzzle in puzzles for item in puzzle.contents)
        headings, photos = ([item for item in contents if isinstance(item, str) is text] for text in (True, False))
        row = {item: index for index, item in enumerate([None, *headings, *photos])}
        batch = {
            "headings": torch.from_numpy(table(headings, self._widths[0])),
            "photos": torch.from_numpy(table(photos, self._widths[1])),
            "is_ordering": torch.tensor([puzzle.task is Task.VISUAL_ORDERING for puzzle in puzzles]),
        }
        batch["steps"], batch["is_step"] = padded(np.array([vector(s.words) for s in p.steps]) for p in puzzles)
        if space := self.space:
            meanings, _ = padded(space.steps(p.steps, features) for p in puzzles)
            batch["steps"] = torch.cat([batch["steps"], meanings], 2)
        if self.config.multimodal:
            batch["albums"], _ = padded(np.array([album(step) for step in p.steps]) for p in puzzles)
        # An ordering question is its photos, in an order that says nothing.
        asked = (np.array([row[item] for item in p.items or p.contents]) for p in puzzles)
        batch["items"], batch["is_item"] = padded(asked, np.int64)
        batch["choices"], _ = padded(
            (np.array([[row[item] for item in c] for c in p.choices]) for p in puzzles), np.int64
        )
        return batch

    def forward(self, batch: Batch) -> Tensor:
        table = F.pad(torch.cat([self.heading_in(batch["headings"]), self.photo_in(batch["photos"])]), (0, 0, 1, 0))
        steps = batch["steps"]
        if self.config.multimodal:
            steps = torch.cat([steps, self.photo_in(batch["albums"])], 2)
        steps, items = self.step_lstm(steps)[0], self.question_lstm(table[batch["items"]])[0]
        keys, read, last = self.a(steps), torch.zeros_like(items[:, 0]), items[:, 0]
        for item, is_item in zip(items.unbind(1), batch["is_item"][..., None].unbind(1), strict=True):
            match = self.w(torch.tanh(keys + (self.b(read) + self.c(item))[:, None]))  # m_t
            attention = match.masked_fill(~batch["is_step"][..., None], -torch.inf).softmax(1)
            read = torch.where(is_item, (attention * steps).sum(1) + torch.tanh(self.d(read)), read)  # r
            last = torch.where(is_item, item, last)  # u
        joint = torch.tanh(self.e(read) + self.f(last))  # g
        return F.cosine_similarity(joint[:, None], self._choices(table, batch), dim=2)

    def loss(self, batch: Batch) -> Tensor:
        return hinge_loss(self(batch), batch, self.config.margin)

    def _choices(self, table: Tensor, batch: Batch) -> Tensor:
        """[B, C, H]: a choice's one item, or for an ordering the mean state of an LSTM over its photos."""
        rows = batch["choices"]
        orders = summarize(self.order_lstm, table[rows].flatten(0, 1), rows.flatten(0, 1) > 0, "mean")
        return torch.where(
            batch["is_ordering"][:, None, None], orders.unflatten(0, rows.shape[:2]), table[rows[..., 0]]
        )

    def _need(self, content: Content) -> Need:
        return self._texts if isinstance(content, str) else self._photos, content
