"""TLS between the runner, the scheduler and the workers, as Dask's own configuration sets it."""

from typing import Any

import distributed

from rl_tui.engine.core.errors import InputError


def is_configured() -> bool:
    """Whether a scheduler that we start must speak TLS."""
    found = distributed.Security()
    return bool(found.require_encryption or found.tls_scheduler_cert)


def security(*roles: str) -> Any:
    """The certificates, once those of each role ("client", "scheduler", "worker") have loaded."""
    found = distributed.Security(require_encryption=True)
    # A key may lie in its certificate's file, but a batch script must name it.
    found.tls_worker_key = found.tls_worker_key or found.tls_worker_cert
    for role in roles:
        files = found.get_tls_config_for_role(role)
        for key, name in (("ca_file", "ca-file"), ("cert", f"{role}.cert")):
            if not files[key]:
                message = f"TLS needs distributed.comm.tls.{name} in Dask's configuration"
                raise InputError(message, "cluster")
        try:
            found.get_connection_args(role)
        except OSError as error:
            named = dict.fromkeys(files[key] for key in ("ca_file", "cert", "key") if files[key])
            message = f"cannot load the {role}'s TLS files ({', '.join(named)}): {error}"
            raise InputError(message, "cluster") from None
    return found
