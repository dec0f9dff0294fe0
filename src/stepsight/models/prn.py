"""Procedural Reasoning Networks (Amac et al. 2019): a memory of entities, updated step by step, read with BiDAF.

Shapes: B questions, S choices in all, W words of a guide, T steps, E entities, A photos, D twice the LSTMs' size.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stepsight.features.encoder import Array
from stepsight.features.sentence import MINILM
from stepsight.features.store import Features
from stepsight.models.base import ModelOptions
from stepsight.models.choices import by_question, mean_of, question_of
from stepsight.models.plain_inputs import SHARED_ON_A_CPU, PlainConfig, PlainModel
from stepsight.models.puzzle import Puzzle
from stepsight.models.recurrent import mlp
from stepsight.models.settings import require
from stepsight.models.tmeg.graph.text import TextNodes
from stepsight.models.trainable import Batch, Example, hinge_loss, padded
from stepsight.question import Task

_LETTERS, _LETTER_WIDTH, _FILTER_WIDTH = 12, 16, 5  # bytes kept of a word piece


@dataclass(frozen=True, kw_only=True)
class PrnConfig(PlainConfig):
    hidden: int = 100
    """Of each LSTM direction, the word vectors and the character filters."""
    slots: int = 61
    answer_width: int = 128
    """The MLPs narrow to this by halves."""
    margin: float = 0.1
    dropout: float = 0.2
    learning_rate: float = 1e-4
    batch_size: int = 8
    patience: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, "at least 1", lambda value: value >= 1, "hidden", "slots", "answer_width")


class Prn(PlainModel):
    presets: ClassVar[Mapping[str, PrnConfig]] = {
        "paper": PrnConfig(),
        "cpu": PrnConfig(
            **SHARED_ON_A_CPU,
            text_encoder=MINILM,
            most_tokens=32,
            hidden=32,
            slots=8,
            answer_width=32,
            dropout=0.0,
            learning_rate=2e-3,
            batch_size=16,
            together=4,
        ),
    }
    spellings: Tensor

    def __init__(self, config: PrnConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        hidden, width, out = config.hidden, 2 * config.hidden, config.answer_width
        self.register_buffer("spellings", torch.zeros(len(self.word_vectors), _LETTERS, dtype=torch.uint8))
        self.word = nn.Linear(self.word_width, hidden)
        self.letter = nn.Embedding(256, _LETTER_WIDTH, padding_idx=0)
        self.filters = nn.Conv1d(_LETTER_WIDTH, hidden, _FILTER_WIDTH)
        self.highway = nn.Sequential(Highway(width), Highway(width))
        self.guide_lstm, self.step_lstm = BiLstm(width, hidden), BiLstm(width, hidden)
        self.photo_lstm = BiLstm(self.photo_width, hidden)
        self.memory = RelationalMemory(width)
        self.guide_flow, self.memory_flow = AttentionFlow(hidden), AttentionFlow(hidden)
        self.wanted = mlp([2 * width, 4 * out, 4 * out, 2 * out, out], config.dropout)
        self.choice = mlp([self.photo_width, 8 * out, 4 * out, 2 * out, out], config.dropout)
        self.order = nn.LSTM(out, out, batch_first=True)
        if self.space:
            self.meaning = nn.Linear(self.photo_width, width)
            # A way past the deep layers, for photos to be compared from the first update on.
            self.shortcut = nn.Linear(self.photo_width, out, bias=False)
            nn.init.orthogonal_(self.shortcut.weight, gain=0.1)

    def initialize(self, examples: Sequence[Example], features: Features) -> None:
        super().initialize(examples, features)
        spellings = np.zeros(self.spellings.shape, np.uint8)
        for piece, token in self.reader.tokenizer.get_vocab().items():
            spellings[token] = list(piece.encode()[:_LETTERS].ljust(_LETTERS, b"\0"))
        self.spellings.copy_(torch.from_numpy(spellings))

    def collate(self, puzzles: Sequence[Puzzle], features: Features) -> Batch:
        batch, texts = self.step_batch(puzzles, features), [self.reader.read(puzzle.steps) for puzzle in puzzles]
        batch["tokens"], batch["is_token"] = padded((text.tokens for text in texts), np.int64)
        batch["entities"], batch["is_entity"] = padded(_entity_weights(text, self.config.slots) for text in texts)
        # An ordering question has no items: its photos are shown in an order that no choice decides.
        batch["items"], batch["is_item"] = padded(self.photo_vectors(p.items or p.contents, features) for p in puzzles)
        batch["choices"], batch["has_photo"] = padded(
            self.photo_vectors(c, features) for p in puzzles for c in p.choices
        )
        return batch | {task.value: torch.tensor([puzzle.task is task for puzzle in puzzles]) for task in self.tasks}

    def forward(self, batch: Batch) -> Tensor:
        words, step_words = self._embed(batch["tokens"]), self._embed(batch["step_tokens"])
        guide = self.guide_lstm(words, batch["is_token"])  # [B, W, D]
        is_item = batch["is_item"]
        question = self.guide_lstm(self.highway(self.photo_lstm(batch["items"], is_item)), is_item)  # [B, A, D]
        steps = self.step_lstm.summary(step_words, batch["is_step_token"])[batch["steps"]]  # [B, T, D]
        if self.space:
            steps = steps + self.meaning(batch["meanings"])
        memory = self.memory(batch["entities"] @ words, batch["is_entity"], steps, batch["has_step"])  # [B, E, D]
        read = (
            self.guide_flow(guide, batch["is_token"], question, is_item),
            self.memory_flow(memory, batch["is_entity"], question, is_item),
        )
        wanted, own = self.wanted(torch.cat(read, 1)), question_of(batch)
        photos = self.choice(batch["choices"])  # [S, A, answer_width]
        if self.space:
            wanted = wanted + self.shortcut(mean_of(batch["items"], is_item))
            photos = photos + self.shortcut(batch["choices"])
        orders = (self.order(photos)[0] * batch["has_photo"][..., None]).sum(1)
        choices = torch.where(batch[Task.VISUAL_ORDERING][own, None], orders, photos[:, 0])
        cosines = F.cosine_similarity(wanted[own], choices)
        # The intruder is the photo that fits least. Unsigned, cloze and coherence pull one model opposite ways.
        return by_question(torch.where(batch[Task.VISUAL_COHERENCE][own], -cosines, cosines), batch)

    def loss(self, batch: Batch) -> Tensor:
        return hinge_loss(self(batch), batch, self.config.margin)

    def _embed(self, tokens: Tensor) -> Tensor:
        distinct, places = tokens.unique(return_inverse=True)
        letters = self.filters(self.letter(self.spellings[distinct].long()).mT).relu().amax(-1)
        return F.embedding(places, self.highway(torch.cat([self.word(self.word_vectors[distinct]), letters], 1)))


def _entity_weights(text: TextNodes, slots: int) -> Array:
    """[E, W]: averages the tokens of each of the commonest entities. A guide with none gets one empty slot."""
    names = [name for name, _ in Counter(phrase.entity for phrase in text.phrases).most_common(slots)]
    entities = np.array([*(phrase.entity for phrase in text.phrases), ""])[text.phrase_of]  # NO_PHRASE is the last
    mentions = np.array(names)[:, None] == entities if names else np.zeros((1, len(entities)))
    return mentions / mentions.sum(1, keepdims=True).clip(1)


class Highway(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, 2 * width)

    def forward(self, states: Tensor) -> Tensor:
        changed, gate = self.linear(states).chunk(2, -1)
        carried = (gate + 1).sigmoid()
        return carried * states + (1 - carried) * changed.relu()


class BiLstm(nn.Module):
    """Reverses each row within its own length: on a CPU that is several times quicker than packed sequences."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.ahead, self.back = (nn.LSTM(width, hidden, batch_first=True) for _ in range(2))

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        rows, places = (torch.arange(size, device=real.device) for size in real.shape)
        reverse = rows[:, None], (real.sum(1, keepdim=True) - 1 - places) % len(places)
        return torch.cat([self.ahead(states)[0], self.back(states[reverse])[0][reverse]], -1)

    def summary(self, states: Tensor, real: Tensor) -> Tensor:
        """The last state of each direction."""
        ahead, back = self(states, real).chunk(2, -1)
        return torch.cat([ahead[torch.arange(len(real)), real.sum(1) - 1], back[:, 0]], -1)


class RelationalMemory(nn.Module):
    """Santoro et al. 2018. At each step the entities attend to each other and to that step."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.step = nn.Linear(width, width)
        self.attend = nn.TransformerEncoderLayer(width, 2, width, dropout=0, batch_first=True)
        self.step_gates, self.memory_gates = nn.Linear(width, 2 * width), nn.Linear(width, 2 * width, bias=False)

    def forward(self, memory: Tensor, is_entity: Tensor, steps: Tensor, has_step: Tensor) -> Tensor:
        padding = F.pad(~is_entity, (0, 1))
        for step, real in zip(self.step(steps).split(1, 1), has_step.unbind(1), strict=True):
            proposed = self.attend(torch.cat([memory, step], 1), src_key_padding_mask=padding)[:, :-1]
            admit, keep = (self.step_gates(step) + self.memory_gates(memory.tanh())).chunk(2, -1)
            updated = admit.sigmoid() * proposed.tanh() + (keep + 1).sigmoid() * memory
            memory = torch.where(real[:, None, None], updated, memory)
        return memory


class AttentionFlow(nn.Module):
    """BiDAF (Seo et al. 2017) between a context and the question, and the two modelling layers after it."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.randn(3, 2 * hidden) / (6 * hidden) ** 0.5)
        self.first, self.second = BiLstm(8 * hidden, hidden), BiLstm(2 * hidden, hidden)

    def forward(self, context: Tensor, real: Tensor, question: Tensor, is_item: Tensor) -> Tensor:
        of_context, of_question, of_both = self.weights
        likeness = (context @ of_context)[..., None] + (context * of_both + of_question) @ question.mT
        likeness = likeness.masked_fill(~is_item[:, None], -torch.inf)
        asked = likeness.softmax(-1) @ question
        relevant = likeness.amax(-1).masked_fill(~real, -torch.inf).softmax(-1)[:, None] @ context
        joined = torch.cat([context, asked, context * asked, context * relevant], -1)
        return self.second.summary(self.first(joined, real), real)
