"""Write a BRDF once in Slang, run it on Vulkan and WebGPU, and prove that the pixels match."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oneshade.batch import *  # noqa: F403
    from oneshade.device import Message as Message
    from oneshade.errors import DeviceError as DeviceError
    from oneshade.errors import Error as Error
    from oneshade.errors import GraphError as GraphError
    from oneshade.errors import OneshadeWarning as OneshadeWarning
    from oneshade.errors import ShaderError as ShaderError
    from oneshade.function import Function as Function
    from oneshade.function import Kernel as Kernel
    from oneshade.gradients.fitting import *  # noqa: F403
    from oneshade.hooks import *  # noqa: F403
    from oneshade.physics import *  # noqa: F403
    from oneshade.publishing import *  # noqa: F403
    from oneshade.registry import register as register
    from oneshade.registry import unregister as unregister
    from oneshade.render import *  # noqa: F403
    from oneshade.scene import *  # noqa: F403
    from oneshade.scene.loading import load as load

__version__ = "0.4.0"

# Names are imported on first use, so that `import oneshade` and `--help` need not load NumPy.
_EXPORTS = {
    "batch": "BatchReport Orbit render_batch",
    "device": "Message",
    "errors": "DeviceError Error GraphError OneshadeWarning ShaderError",
    "function": "Function Kernel",
    "gradients.fitting": "FitResult fit fit_brdf",
    "hooks": "BackendType CaseType CommandType DeformerType ImporterType LightType MaterialImporterType "
    "MaterialType PassStep PassType PipelineOption PipelineType PluginImporterType SceneType ShadingType "
    "TermType hookimpl",
    "scene.loading": "load",
    "physics": "albedo brdf brdf_pdf bsdf sample_brdf",
    "publishing": "Published publish",
    "registry": "register unregister",
    "render": "Frame Interrupted Pass Renderer",
    "scene": "Camera Clip DirectionalLight Environment HemisphereLight Image Light Material Mesh Node Part "
    "PointLight Pose RectLight Rig Scene Shading SpotLight Table Texture transform",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'oneshade' has no attribute '{name}'")
        globals()[name] = getattr(importlib.import_module(f"oneshade.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
