"""From a model's name to its back end."""

from conceptagent.errors import InputError
from conceptagent.llm import langchain_model
from conceptagent.llm.chat import ChatModel
from conceptagent.llm.local import LocalModel
from conceptagent.llm.openai_api import OpenAIModel


def chat_model(model: object, base_url: str | None, timeout: float, key_name: str) -> ChatModel:
    if isinstance(model, ChatModel):
        return model
    if hasattr(model, "invoke"):
        return langchain_model.LangChainModel(model)
    provider, _, name = model.partition(":") if isinstance(model, str) else ("", "", "")
    if not name:
        raise InputError(
            f"a model is openai:NAME, local:HUB_ID_OR_FOLDER or PROVIDER:NAME, not {model}"
        )
    if provider == "openai":
        return OpenAIModel(name, base_url, timeout, key_name)
    if provider == "local":
        return LocalModel(name)
    return langchain_model.named(f"{provider}:{name}", base_url, timeout, key_name)
