"""The built-in conformance cases. Materials, modes and passes that none covers get theirs automatically."""

from oneshade.hooks import CaseType, hookimpl


@hookimpl
def oneshade_cases() -> list[CaseType]:
    from oneshade_cases import answers, features, glass, models, motion, openpbr, paths, textures

    modules = answers, features, glass, models, motion, openpbr, paths, textures
    return [case for module in modules for case in module.cases]
