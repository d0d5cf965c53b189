# Sourced by the other scripts.

# Installs those of the named Debian 12 packages that are missing. Elsewhere, it only names them.
require_packages() {
  if ! grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
    echo "This is not Debian 12, so nothing is installed. You need the equivalents of: $*" >&2
    return
  fi

  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}
