"""Proofs that no continuous flight satisfies a mission or a formula. They are sound, and not complete."""

from uav_nl2stl.certificates.certificate import Certificate, CertificateKind
from uav_nl2stl.certificates.formulas import certify, least_time_s
from uav_nl2stl.certificates.missions import certify_mission

__all__ = ["Certificate", "CertificateKind", "certify", "certify_mission", "least_time_s"]
