"""What LLM methods draw on. Agents that differ only in their method can share it."""

import logging
import threading
from functools import cached_property

from conceptagent.knowledge.pages import Source
from conceptagent.knowledge.sources import source
from conceptagent.llm.caller import Budget, Caller
from conceptagent.llm.chat import KEY
from conceptagent.llm.exchange import Exchange
from conceptagent.llm.models import chat_model
from conceptagent.llm.prompts import Prompts
from conceptagent.settings import Settings


class Llm:
    """A model with its prompts, cache and budget. Judges and builders use one too."""

    def __init__(self, settings: Settings, key_name: str = KEY) -> None:
        self.model = chat_model(settings.model, settings.base_url, settings.timeout, key_name)
        self.prompts = Prompts(settings.prompts)
        self.caller = Caller(
            self.model, settings.cache, settings.timeout, Budget(settings.max_calls).take
        )
        self.knowledge = str(settings.knowledge or ("wikipedia" if self.model.remote else "none"))
        self._settings = settings

    @cached_property
    def source(self) -> Source | None:
        if self._settings.knowledge is None and not self.model.remote:
            logging.getLogger("conceptagent").warning(
                "The model is local, so nothing is looked up and it supplies the facts itself. "
                "Add --knowledge wikipedia or --knowledge FILE."
            )
        return source(self.knowledge, self._settings.cache)

    def exchange(self, halted: threading.Event) -> Exchange:
        return Exchange(self.caller, self.prompts, halted)
