//! The trees and cubes of Cumulo's distributed index.
