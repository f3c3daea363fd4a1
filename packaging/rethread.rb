class Rethread < Formula
  desc "Resume a coding agent's work where it was cut off"
  homepage "@HOMEPAGE@"
  version "@VERSION@"
  license any_of: ["MIT", "Apache-2.0"]

@DOWNLOADS@

  def install
    bin.install "rethread"
    system bin/"rethread", "man", man1
    generate_completions_from_executable(bin/"rethread", "completions")
  end

  test do
    assert_equal "rethread #{version}", shell_output("#{bin}/rethread --version").strip
  end
end
